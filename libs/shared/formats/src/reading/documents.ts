import { isUtf8 } from 'node:buffer';
import { findNodeAtLocation, parseTree, type ParseError } from 'jsonc-parser';
import { isNode, isScalar, parseDocument, visit } from 'yaml';
import { z } from 'zod';
import {
  isJsonObject,
  isRounded,
  withBoundedErrors,
  toFieldIssues,
  errorMessage,
  MIB,
  SKILL_NAME,
  type JsonObject,
} from '#shared/contracts';
import { badFile, decodeText, type File } from './files.js';
import { findUnknownTags, keepWrittenStrings } from './yaml-text.js';

type Path = (string | number)[];

/** A parsed file that can say where each of its values was written. */
export interface Document {
  file: string;
  value: unknown;
  findLine(path: Path): number | undefined;
  /** What parsing dropped. */
  warnings?: string[];
}

export const nameSchema = z.string().regex(SKILL_NAME, 'must be 1 to 128 letters, digits, "_", "." or "-"');
/** `version: 1.0` is a number to a parser. */
export const versionSchema = z.union([z.string(), z.number()]).transform(String);

// `String`, `Number` and `z.coerce` throw on an object that has a member named `toString` or `valueOf`.
export const numberSchema = z.union([z.number(), z.string(), z.boolean()]).transform(Number);
export const asText = (value: unknown): string => versionSchema.safeParse(value).data ?? '';

export const lineAt = (text: string, offset: number | undefined): number | undefined =>
  offset === undefined ? undefined : text.slice(0, offset).split('\n').length;

/** The text of a file that describes a skill. */
export function readText({ path, content }: File): string {
  if (content.length > MIB) throw badFile(path, `is over the limit of ${MIB} bytes.`);
  if (!isUtf8(content)) throw badFile(path, 'is not UTF-8 text. Save it as UTF-8.');
  return decodeText(content).replace(/\r\n?/g, '\n');
}

/** A default that parsing would round is left out, since a call would send the wrong number. */
const isRoundedDefault = (key: unknown, source = ''): boolean =>
  key === 'default' && /^-?\d{16,}$/.test(source) && isRounded(source);

const withoutRoundedDefaults = (key: string, value: unknown, context?: { source?: string }): unknown =>
  isRoundedDefault(key, context?.source) ? undefined : value;

export function readJson(file: File): Document {
  const text = readText(file);
  const errors: ParseError[] = [];
  const tree = (): ReturnType<typeof parseTree> => {
    try {
      return parseTree(text, errors, { disallowComments: true });
    } catch {
      return undefined; // Nested too deeply to have a line worth naming.
    }
  };
  const findLine = (path: Path): number | undefined => {
    const root = tree();
    return lineAt(text, root && findNodeAtLocation(root, path)?.offset);
  };
  try {
    // A reviver is slow, and few files need it.
    const reviver = /\d{16}/.test(text) ? withoutRoundedDefaults : undefined;
    return { file: file.path, value: JSON.parse(text, reviver), findLine };
  } catch (error) {
    tree();
    throw badFile(file.path, `is not JSON. ${errorMessage(error)}`, lineAt(text, errors[0]?.offset));
  }
}

const MAX_YAML_CHARS = MIB / 4;

// The check for repeated keys takes quadratic time.
function parseYaml(file: string, text: string): ReturnType<typeof parseDocument> {
  // The parser makes an error for each bad token, and their stack traces would be most of its time.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return parseDocument(text, { prettyErrors: false, uniqueKeys: false, merge: true, logLevel: 'error' });
  } catch (error) {
    // The parser overflowed the stack. Any other fault is in the document's `errors`.
    throw error instanceof RangeError ? badFile(file, 'is nested too deeply.', 1) : error;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Text that is copied from a web page has no-break spaces, which YAML takes for letters. */
const toPlainSpaces = (text: string): string => text.replaceAll('\u00a0', ' ').replaceAll('\t', '  ');

/** Parses YAML as people type it, or names the line that is not YAML. */
export function parseTypedYaml(file: string, text: string): ReturnType<typeof parseDocument> {
  const asTyped = parseYaml(file, text.replace(/^[ \u00a0]*(?:- )?[\w-]+:[ \u00a0]?/gm, toPlainSpaces));
  // YAML forbids tabs in indentation, and editors insert them.
  const hasTabs = asTyped.errors.some(({ code }) => code === 'TAB_AS_INDENT');
  const document = hasTabs ? parseYaml(file, text.replace(/^[ \t]+/gm, toPlainSpaces)) : asTyped;
  const [error] = document.errors;
  if (error) throw badFile(file, `is not YAML. ${error.message}.`, lineAt(text, error.pos[0]));
  return document;
}

export const listTagWarnings = (
  file: string,
  text: string,
  document: ReturnType<typeof parseDocument>,
): string[] =>
  findUnknownTags(document).map(({ offset, message }) => `${file}:${lineAt(text, offset) ?? 1}: ${message}`);

export function readYaml(file: string, text: string): Document {
  if (text.length > MAX_YAML_CHARS)
    throw badFile(file, `has more than ${MAX_YAML_CHARS} characters of YAML.`);
  const document = parseTypedYaml(file, text);
  const findLine = (path: Path): number | undefined => {
    const node: unknown = document.getIn(path, true);
    return lineAt(text, isNode(node) ? node.range?.[0] : undefined);
  };
  try {
    keepWrittenStrings(document);
    visit(document, {
      Pair: (_, { key, value }) =>
        isScalar(key) &&
        isScalar(value) &&
        typeof value.value === 'number' &&
        isRoundedDefault(key.value, value.source)
          ? visit.REMOVE
          : undefined,
    });
    // By way of JSON, which refuses an alias that contains itself.
    const value: unknown = JSON.parse(JSON.stringify(document.toJS() ?? {}));
    return { file, value, findLine, warnings: listTagWarnings(file, text, document) };
  } catch (cause) {
    throw badFile(file, `is not plain data. ${errorMessage(cause)}`);
  }
}

/** An object whose null members count as absent. Unknown members are dropped. */
export function lenientObject<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const withoutNulls = (object: JsonObject): JsonObject =>
    Object.fromEntries(Object.entries(object).filter(([, value]) => value !== null));
  return z.preprocess((value) => (isJsonObject(value) ? withoutNulls(value) : value), z.object(shape));
}

const MAX_CAUSES = 10;

export function validateDocument<Shape>(document: Document, schema: z.ZodType<Shape>): Shape {
  const parsed = withBoundedErrors(schema).safeParse(document.value, {
    error: ({ input }) => (input === undefined ? 'is required' : undefined),
  });
  if (parsed.success) return parsed.data;
  const issues = toFieldIssues(parsed.error).slice(0, MAX_CAUSES);
  const causes = issues.map(({ path, message }) => (path ? `${path}: ${message}` : message));
  const path = (parsed.error.issues[0]?.path ?? []) as Path;
  const line = document.findLine(path) ?? document.findLine(path.slice(0, -1));
  const problem = badFile(document.file, `${causes.join('; ')}.`, line);
  problem.extra.issues = issues;
  throw problem;
}
