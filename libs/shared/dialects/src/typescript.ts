import {
  asArray,
  asObject,
  inlineRefs,
  isJsonObject,
  shorten,
  type Binding,
  type JsonObject,
  type Tool,
} from '#shared/contracts';
import { memoize } from './memoize.js';
import { normalizeSchema } from './normalize/normalize.js';
import { portableSchema } from './schemas.js';

const ANY = 'any';
const ANY_OBJECT = `Record<string, ${ANY}>`;
const MAX_NOTE_CHARS = 300;
const RUNTIMES_WITH_NOTES = ['python', 'javascript', 'wasm', 'builtin:datetime'];
const SIMPLE_TYPES: Record<string, string> = {
  string: 'string',
  number: 'number',
  integer: 'number',
  boolean: 'boolean',
  null: 'null',
};

interface Style {
  /** Anything nested deeper is `any`. */
  depth: number;
  hasNotes: boolean;
}

export interface DeclaredTool extends Pick<Tool, 'noteUnusedArguments'> {
  name: string;
  description: string;
  inputSchema: JsonObject;
  outputSchema?: JsonObject;
  binding?: Binding;
}

/** As a method's name, a bare `new` would declare a constructor. */
const writeName = (name: string): string =>
  /^[a-z_$][\w$]*$/i.test(name) && name !== 'new' ? name : writeLiteral(name);

/** JSON allows these two line ends in a string, and TypeScript does not. */
const writeLiteral = (value: unknown): string =>
  JSON.stringify(value).replace(/[\u2028\u2029]/g, (char) => `\\u${char.charCodeAt(0).toString(16)}`);

function writeComment(text: string): string {
  const line = text.replace(/\s+/g, ' ').trim().replaceAll('*/', '*\\/');
  return line && `/** ${line} */ `;
}

function writeNote({ description, default: fallback }: JsonObject): string {
  const text = typeof description === 'string' ? description : '';
  const cut = shorten(text, MAX_NOTE_CHARS);
  const isWorthSaying = fallback !== undefined && fallback !== '';
  return writeComment(
    isWorthSaying ? `${cut} Default: ${writeLiteral(fallback).slice(0, MAX_NOTE_CHARS)}` : cut,
  );
}

/** A type is the list of its union's members. */
type Union = string[];

const writeUnion = (members: Union): string =>
  members.includes(ANY) ? ANY : [...new Set(members)].join(' | ') || 'never';

function writeOperand(members: Union): string {
  const text = writeUnion(members);
  return members.length > 1 && text !== ANY ? `(${text})` : text;
}

function writeObject(schema: JsonObject, style: Style): string {
  const { additionalProperties: others, patternProperties } = schema;
  const required = new Set(asArray(schema.required));
  const members = Object.entries(asObject(schema.properties)).map(([name, property]) => {
    const note = style.hasNotes ? writeNote(asObject(property)) : '';
    return `${note}${writeName(name)}${required.has(name) ? '' : '?'}: ${writeUnion(listMembers(property, style))}`;
  });
  if (members.length === 0)
    return `Record<string, ${isJsonObject(others) && !patternProperties ? writeUnion(listMembers(others, style)) : ANY}>`;
  // An index signature must cover the named properties too.
  if (others || patternProperties) members.push(`[key: string]: ${ANY}`);
  return `{ ${members.join('; ')} }`;
}

function listOwnMembers(schema: JsonObject, style: Style): Union {
  const values = 'const' in schema ? [schema.const] : schema.enum;
  if (Array.isArray(values)) return values.map(writeLiteral);
  const inner = { ...style, depth: style.depth - 1 };
  const implied = schema.properties ? 'object' : schema.items ? 'array' : ANY;
  return [schema.type ?? implied].flat().map((type) => {
    if (type === 'object') return writeObject(schema, inner);
    if (type !== 'array') return SIMPLE_TYPES[type as string] ?? ANY;
    const items = schema.prefixItems ? [ANY] : listMembers(schema.items, inner);
    return `${writeOperand(items)}[]`;
  });
}

function listMembers(schema: unknown, style: Style): Union {
  if (schema === false) return [];
  if (!isJsonObject(schema) || style.depth < 0) return [ANY];
  const choices = [schema.anyOf, schema.oneOf].flatMap((list) =>
    // `concat` copies a long enum many times faster than `flatMap`, and does so at each level.
    Array.isArray(list) ? [([] as Union).concat(...list.map((choice) => listMembers(choice, style)))] : [],
  );
  const parts = [
    listOwnMembers(schema, style),
    ...choices,
    ...asArray(schema.allOf).map((part) => listMembers(part, style)),
  ];
  const known = parts.filter((members) => !members.includes(ANY));
  // `type: object` beside the real shapes adds nothing.
  const telling = known.filter(
    (members) => members.length === 0 || members.some((member) => member !== ANY_OBJECT),
  );
  const [first = [ANY], ...rest] = telling.length > 0 ? telling : known;
  return rest.length === 0 ? first : [`(${[first, ...rest].map(writeOperand).join(' & ')})`];
}

export const writeParameter = memoize((inputSchema) => {
  const schema = portableSchema(inputSchema);
  const isOptional = asArray(schema.required).length === 0;
  return `args${isOptional ? '?' : ''}: ${writeObject(schema, { depth: 6, hasNotes: true })}`;
});

export const writeData = memoize((outputSchema) => {
  try {
    return writeUnion(listMembers(inlineRefs(normalizeSchema(outputSchema)), { depth: 3, hasNotes: false }));
  } catch {
    return ANY;
  }
});

/** A tool as a program sees it. Each declaration compiles alone, and any number of them merge. */
export function declareTool(tool: DeclaredTool): string {
  const { name, description, inputSchema, outputSchema, binding } = tool;
  const isHttp = ['http', 'builtin:http_request'].includes(binding?.runtime ?? '');
  const mayHaveNote = tool.noteUnusedArguments ?? RUNTIMES_WITH_NOTES.includes(binding?.runtime ?? '');
  const result = [
    'status: "succeeded"',
    'output: string',
    `data: ${outputSchema ? writeData(outputSchema) : ANY}`,
    'artifacts: { id: string; name: string }[]',
    ...(mayHaveNote ? ['note?: string'] : []),
    ...(isHttp ? ['response: { status: number; headers: Record<string, string> }'] : []),
  ];
  const method = `${writeName(name)}(${writeParameter(inputSchema)}): Promise<{ ${result.join('; ')} }>`;
  return `declare var tools: Tools; interface Tools { ${writeComment(description)}${method} }`;
}
