import type { CatalogTool } from '#execution/catalog';
import { normalizeEmail, roleSchema, TIERS, unknownNameWarning } from '#shared/contracts';
import { CONDITION_FIELDS, hasMethod, hasPath } from '#security/policy';
import { checkArgumentPath, isTextArgument, listArgumentTexts } from './argument-checks.js';

const COMMENT_OR_STRING = /\/\/.*|"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?/g;
const FIELD = String.raw`(?<![\w.])(?<field>(?:tool|key|person|args)\.\w+|path|user)`;
/** A field and the literals that it is compared with, in a condition whose literals are replaced by their numbers. */
const COMPARISONS = [
  String.raw`(?<!\+ ?)${FIELD} ?(?:[=!]=(?! ?\[)|in) ?(?<literals>"\d+"|\[[\d", ]*\])(?! ?[.+[])`,
  String.raw`(?<![\w+] ?)(?<literals>"\d+") ?[=!]= ?${FIELD}(?!\w| ?[.+[])`,
  String.raw`(?<![\w.])(?<field>path)\.startsWith\( ?(?<literals>"\d+") ?\)`,
].map((pattern) => new RegExp(pattern, 'g'));
const NOT_TEXT = String.raw`(?<value>-?\d+(?:\.\d+)?|true|false)(?![\w.])`;
/** A field and the number or boolean that it is compared with. Of a list, the first item. */
const NOT_TEXT_COMPARISONS = [
  String.raw`${FIELD}(?: ?[=!]=| in ?\[) ?${NOT_TEXT}`,
  String.raw`(?<![\w.])${NOT_TEXT} ?[=!]= ?${FIELD}(?!\w| ?[.[])`,
].map((pattern) => new RegExp(pattern, 'g'));
const TEXT_FIELD = /^(?:user|path|person\.email|tool\.(?:name|tier|method)|key\.(?:id|name|role|maxTier))$/;
/** The only texts that each field holds. */
const FIELD_VALUES = new Map<string, readonly string[]>([
  ['tool.method', ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS']],
  ['tool.tier', TIERS],
  ['tool.readOnly', []],
  ['tool.destructive', []],
  ['key.maxTier', TIERS],
  ['key.role', roleSchema.options],
  ['person.groups', []],
]);

/** The fields that are null for some tools, with the tools that have them. */
const NULLABLE_FIELDS = [
  { field: 'path', isSet: hasPath, owners: 'read_file and write_file' },
  { field: 'tool.method', isSet: hasMethod, owners: 'http_request and HTTP tools' },
];

/** A variable and the fields that are read from it, without a method that is called on them. */
const FIELD_READ = /(?<![\w.])(?:args|tool|key|person)(?:\.\w+\b(?! ?\())+/g;

interface Condition {
  /** Without comments, with literals replaced by their numbers, and each read of a field written as `a.b`. */
  code: string;
  literals: string[];
}

function normalize(source: string): Condition {
  const literals: string[] = [];
  const toField = (number: string): string | undefined => /^\w+$/.exec(literals[Number(number)] ?? '')?.[0];
  const code = source
    .replace(COMMENT_OR_STRING, (text) =>
      text.startsWith('//') ? ' ' : `"${literals.push(text.slice(1, -1)) - 1}"`,
    )
    .replace(/\s+/g, ' ')
    .replaceAll('.?', '.')
    .replace(/(?<=\w)\[\??"(\d+)"]/g, (text, number: string) => {
      const field = toField(number);
      return field ? `.${field}` : text;
    })
    .replace(
      /(?<!\+ ?)"(\d+)" ?in (args|tool|key|person)(?![\w.[])/g,
      (text, number: string, name: string) => {
        const field = toField(number);
        return field ? `has(${name}.${field})` : text;
      },
    );
  return { code, literals };
}

/** A macro's own variable, as in `exists(path, ...)`, hides the condition's variable of that name. */
const isHidden = (code: string, variable: string): boolean => new RegExp(`\\( ?${variable} ?,`).test(code);

/** The fields that a condition reads and that do not exist. */
function* checkFields(
  where: string,
  { code }: Condition,
  tools: CatalogTool[],
): Generator<string | undefined> {
  for (const read of new Set(code.match(FIELD_READ))) {
    const [variable = '', ...names] = read.split('.');
    if (isHidden(code, variable)) continue;
    const [fields, [name = '']] = [CONDITION_FIELDS[variable], names];
    if (!fields) yield yield* checkArgumentPath(where, names, tools, "the rule's tools");
    else if (!fields.includes(name)) yield unknownNameWarning(where, name, `field of ${variable}`, fields);
  }
}

function listTexts(field: string, tools: CatalogTool[]): readonly string[] | undefined {
  if (field.startsWith('args.')) return listArgumentTexts(field.slice('args.'.length), tools);
  return field === 'tool.name' ? tools.map(({ name }) => name) : FIELD_VALUES.get(field);
}

/** The values that a condition compares a field with, and that the field never holds. */
function* checkComparedValues(
  where: string,
  { code, literals }: Condition,
  tools: CatalogTool[],
): Generator<string | undefined> {
  for (const { groups } of COMPARISONS.flatMap((pattern) => [...code.matchAll(pattern)])) {
    const { field = '', literals: numbers = '' } = groups ?? {};
    if (isHidden(code, field.replace(/\..*/, ''))) continue;
    const nullable = NULLABLE_FIELDS.find((known) => known.field === field);
    if (nullable && !tools.some(nullable.isSet)) {
      yield `${where}: ${field} is null for all of the rule's tools. Only ${nullable.owners} have it.`;
      continue;
    }
    const texts = listTexts(field, tools);
    const kind = field === 'tool.name' ? "name of the rule's tools" : `value of ${field}`;
    for (const number of numbers.match(/(?<=")\d+/g) ?? []) {
      const value = literals[Number(number)] ?? '';
      if (value.includes('\\')) continue;
      if (field === 'path' && /^[^/]/.test(value))
        yield `${where}: "${value}" never matches path, which is absolute, as in "/data/report.txt".`;
      if (field === 'person.email' && value !== normalizeEmail(value))
        yield `${where}: "${value}" never matches person.email, which is in lower case. Write "${normalizeEmail(value)}".`;
      if (texts?.length === 0) yield `${where}: ${field} is never text, so it never equals "${value}".`;
      else if (texts && !texts.includes(value)) yield unknownNameWarning(where, value, kind, texts);
    }
    yield undefined;
  }
}

/** The numbers and booleans that a condition compares a text with. CEL finds them unequal, and raises no error. */
function* checkComparedTypes(
  where: string,
  { code }: Condition,
  tools: CatalogTool[],
): Generator<string | undefined> {
  for (const { groups } of NOT_TEXT_COMPARISONS.flatMap((pattern) => [...code.matchAll(pattern)])) {
    const { field = '', value = '' } = groups ?? {};
    const [variable = '', name = ''] = field.split('.');
    if (isHidden(code, variable)) continue;
    const isText = variable === 'args' ? isTextArgument(name, tools) : TEXT_FIELD.test(field);
    yield isText
      ? `${where}: ${field} is always text, so it never equals ${value}. Put the value in quotes.`
      : undefined;
  }
}

/** A step for each part of a rule's condition, with its warning if it has one. */
export function* checkCondition(
  where: string,
  source: string,
  tools: CatalogTool[],
): Generator<string | undefined> {
  const condition = normalize(source);
  yield* checkFields(where, condition, tools);
  yield* checkComparedValues(where, condition, tools);
  yield* checkComparedTypes(where, condition, tools);
}
