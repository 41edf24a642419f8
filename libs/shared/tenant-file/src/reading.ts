import { isMap, isNode, isScalar, isSeq, visit, type Document } from 'yaml';
import type { z } from 'zod';
import { errorMessage, isJsonObject, withBoundedErrors, MASK, Problem } from '#shared/contracts';
import { findUnknownTags, lineAt, parseTypedYaml } from '#shared/formats';
import { createFileSchema, type TenantFile } from './schema.js';

export type Path = PropertyKey[];

export interface Issue {
  path: Path;
  message: string;
}

export interface LocatedIssue {
  line: number;
  path: string;
  message: string;
}

/** A shorter value is a common word or number, and masking it would garble every message. */
const MIN_MASKED_CHARS = 6;

export class TenantFileError extends Error {
  constructor(
    file: string,
    readonly issues: LocatedIssue[],
    readonly code = 'invalid_file',
  ) {
    const lines = issues.map(({ line, path, message }) => [`${file}:${line}`, path, message].filter(Boolean));
    super(lines.map((parts) => parts.join(': ')).join('\n'));
  }
}

function parseYaml(file: string, text: string): Document {
  try {
    return parseTypedYaml(file, text);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const line = Number(error.extra.line);
    const advice = /^ *\t/m.test(text) ? ' Indent with spaces, not tabs.' : '';
    throw new TenantFileError(file, [
      { line, path: '', message: error.message.slice(`${file}:${line}: `.length) + advice },
    ]);
  }
}

/** The offset of a path's key or item, or of its nearest parent that is written. */
function findOffset(node: unknown, [step, ...rest]: Path): number | undefined {
  const pair = isMap(node)
    ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step)
    : undefined;
  const child: unknown = isSeq(node) && typeof step === 'number' ? node.items[step] : pair?.value;
  const start = pair?.key ?? child;
  return isNode(start) ? (findOffset(child, rest) ?? start.range?.[0]) : undefined;
}

function toIssues(issue: z.core.$ZodIssue): Issue[] {
  if (issue.code === 'unrecognized_keys')
    return issue.keys.map((key) => ({ path: [...issue.path, key], message: 'is not a known field' }));
  if (issue.code === 'invalid_key') return issue.issues.map(({ message }) => ({ path: issue.path, message }));
  return [issue];
}

/** A tenant file that has the right shape, with the values of its variables. */
export class Source {
  readonly content: TenantFile;
  private readonly text: string;
  private readonly document: Document;
  private readonly values = new Set<string>();

  /** Throws a `TenantFileError` with every fault that the file shows by itself. */
  constructor(
    readonly file: string,
    text: string,
    variables: Record<string, string | undefined>,
  ) {
    this.text = text.replace(/\r\n?/g, '\n');
    this.document = parseYaml(file, this.text);
    this.assertNoTags();
    this.assertNoRepeats();
    const schema = createFileSchema((name) => {
      const value = Object.hasOwn(variables, name) ? variables[name] : undefined;
      if (value && value.length >= MIN_MASKED_CHARS) this.values.add(value);
      return value;
    });
    const parsed = withBoundedErrors(schema).safeParse(this.readSections(), {
      error: ({ input }) => (input === undefined ? 'is required' : undefined),
    });
    if (!parsed.success) throw this.toError(parsed.error.issues.flatMap(toIssues));
    this.content = parsed.data;
  }

  /** Removes the variables' values from a text, such as a server's message that repeats an address. */
  mask(text: string): string {
    const longestFirst = [...this.values].sort((a, b) => b.length - a.length);
    return longestFirst.reduce((rest, value) => rest.replaceAll(value, MASK), text);
  }

  toError(issues: Issue[], code?: string): TenantFileError {
    const located = issues.map(({ path, message }) => ({
      line: lineAt(this.text, findOffset(this.document.contents, path)) ?? 1,
      path: path.map(String).join('.'),
      message: this.mask(message),
    }));
    return new TenantFileError(
      this.file,
      located.sort((a, b) => a.line - b.line),
      code,
    );
  }

  private assertNoTags(): void {
    const issues = findUnknownTags(this.document).map(({ offset, message }) => ({
      line: lineAt(this.text, offset) ?? 1,
      path: '',
      message,
    }));
    if (issues.length > 0) throw new TenantFileError(this.file, issues);
  }

  /** The parser keeps the last of two equal keys, which would drop a section without a word. */
  private assertNoRepeats(): void {
    const repeats: LocatedIssue[] = [];
    visit(this.document, {
      Map: (_, { items }) => {
        const seen = new Set<string>();
        for (const key of items.map((item) => item.key).filter(isScalar)) {
          const path = String(key.value);
          if (seen.has(path))
            repeats.push({ line: lineAt(this.text, key.range?.[0]) ?? 1, path, message: 'is given twice' });
          seen.add(path);
        }
      },
    });
    if (repeats.length > 0) throw new TenantFileError(this.file, repeats);
  }

  /** A section with nothing under it counts as left out. An empty file is refused, since it would prune everything. */
  private readSections(): object {
    let value: unknown;
    try {
      // By way of JSON, which refuses an alias that contains itself.
      value = JSON.parse(JSON.stringify(this.document.toJS()));
    } catch (error) {
      throw this.toError([{ path: [], message: `is not plain data. ${errorMessage(error)}` }]);
    }
    if (isJsonObject(value))
      return Object.fromEntries(Object.entries(value).filter(([, part]) => part !== null));
    const message =
      value === null ? 'is empty. For a tenant with nothing, write {}' : 'must be a map of sections';
    throw this.toError([{ path: [], message }]);
  }
}
