import { stringify } from 'safe-stable-stringify';
import { isJsonObject, asArray, mapValues, asObject, type JsonObject } from '#shared/contracts';

const TYPE_SPELLINGS = {
  string: ['str', 'text', 'date', 'datetime', 'date-time', 'uuid'],
  integer: ['int', 'int32', 'int64', 'long'],
  number: ['float', 'double', 'decimal'],
  boolean: ['bool'],
  array: ['list', 'tuple', 'set'],
  object: ['dict', 'map'],
  null: ['none'],
};
const TYPES = new Map(
  Object.entries(TYPE_SPELLINGS).flatMap(([type, others]) => [type, ...others].map((name) => [name, type])),
);

/** Gives a keyword's value in the form that the metaschema allows, or undefined to drop the keyword. */
type Reader = (value: unknown) => unknown;

const readText: Reader = (value) => (typeof value === 'string' ? value : undefined);
const readFlag: Reader = (value) => (typeof value === 'boolean' ? value : undefined);

function readNumber(value: unknown): number | undefined {
  const number = typeof value === 'string' && value.trim() ? Number(value) : value;
  return Number.isFinite(number) ? (number as number) : undefined;
}

function readCount(value: unknown): number | undefined {
  const count = readNumber(value) ?? -1;
  return Number.isInteger(count) && count >= 0 ? count : undefined;
}

function readNames(value: unknown): string[] | undefined {
  if (typeof value === 'string') return [value];
  return Array.isArray(value) ? [...new Set(value.filter((name) => typeof name === 'string'))] : undefined;
}

/** One unknown type, such as `any` or `file`, could be any value. */
function readType(value: unknown): string | string[] | undefined {
  const types = [value]
    .flat()
    .map((name: unknown) =>
      TYPES.get(name === null ? 'null' : typeof name === 'string' ? name.trim().toLowerCase() : ''),
    );
  if (types.length === 0 || !types.every((type) => type !== undefined)) return undefined;
  return Array.isArray(value) ? [...new Set(types)] : types[0];
}

function readEnum(value: unknown): unknown[] | undefined {
  const distinct = new Map(asArray(value).map((item) => [stringify(item), item]));
  return distinct.size > 0 ? [...distinct.values()] : undefined;
}

/** `true` and `false` are schemas too, but the 1.x MCP client refuses a whole listing for one such property. */
function readSchema(value: unknown): JsonObject {
  if (value === false) return { not: {} };
  return typeof value === 'string' ? { type: value } : asObject(value);
}

const readOptionalSchema: Reader = (value) =>
  isJsonObject(value) || typeof value === 'boolean' ? readSchema(value) : undefined;
const readSchemaOrFlag: Reader = (value) => (isJsonObject(value) ? value : readFlag(value));
const readSchemaList: Reader = (value) =>
  asArray(value).length > 0 ? asArray(value).map(readSchema) : undefined;
const readSchemaMap: Reader = (value) => mapValues(asObject(value), readSchema);

function readNameLists(value: unknown): JsonObject {
  return mapValues(asObject(value), (names) => readNames(names) ?? []);
}

/** Validators look for identifiers inside keywords that they do not know, and refuse one that they see twice. */
const readUnknown: Reader = (value) =>
  typeof value === 'object' && /"\$(id|anchor|dynamicAnchor)":/.test(JSON.stringify(value))
    ? undefined
    : value;

const KEYWORD_READERS: [keywords: string, read: Reader][] = [
  ['$ref $comment title description format pattern contentEncoding contentMediaType', readText],
  ['uniqueItems readOnly writeOnly deprecated', readFlag],
  ['minimum maximum exclusiveMinimum exclusiveMaximum', readNumber],
  ['minLength maxLength minItems maxItems minProperties maxProperties minContains maxContains', readCount],
  ['multipleOf', (value) => ((readNumber(value) ?? 0) > 0 ? readNumber(value) : undefined)],
  ['type', readType],
  ['enum', readEnum],
  ['required', readNames],
  ['dependentRequired', readNameLists],
  ['const default', (value) => value],
  ['examples', (value) => (Array.isArray(value) ? value : undefined)],
  ['items', readSchema],
  ['not if then else contains propertyNames contentSchema', readOptionalSchema],
  ['additionalProperties unevaluatedProperties unevaluatedItems', readSchemaOrFlag],
  ['allOf anyOf oneOf prefixItems', readSchemaList],
  ['properties patternProperties dependentSchemas $defs definitions', readSchemaMap],
  // Identifiers are dropped because references become paths. The rest are extensions that make Ajv throw.
  ['$schema $vocabulary $id id $anchor $dynamicAnchor $recursiveAnchor $async nullable', () => undefined],
  ['formatMinimum formatMaximum formatExclusiveMinimum formatExclusiveMaximum', () => undefined],
];
const READERS = new Map(
  KEYWORD_READERS.flatMap(([keywords, read]) => keywords.split(' ').map((keyword) => [keyword, read])),
);

/** Respells the keywords of drafts 3 to 2019-09 as those of 2020-12. */
function upgrade(schema: JsonObject): JsonObject {
  const { additionalItems, dependencies, $recursiveRef, $dynamicRef, ...node } = schema;
  node.$ref ??= $dynamicRef ?? $recursiveRef;
  if (Array.isArray(node.items)) [node.prefixItems, node.items] = [node.items, additionalItems];
  // A draft-07 validator would read this `items` as refusing every item.
  if (node.items === false && Array.isArray(node.prefixItems))
    [node.maxItems, node.items] = [node.prefixItems.length, undefined];
  if (node.exclusiveMinimum === true) [node.exclusiveMinimum, node.minimum] = [node.minimum, undefined];
  if (node.exclusiveMaximum === true) [node.exclusiveMaximum, node.maximum] = [node.maximum, undefined];
  if (isJsonObject(dependencies)) {
    const entries = Object.entries(dependencies);
    node.dependentRequired ??= Object.fromEntries(entries.filter(([, value]) => readNames(value)));
    node.dependentSchemas ??= Object.fromEntries(entries.filter(([, value]) => isJsonObject(value)));
  }
  const flagged = Object.entries(asObject(node.properties))
    .filter(([, property]) => asObject(property).required === true)
    .map(([name]) => name);
  if (flagged.length > 0) node.required = [...(readNames(node.required) ?? []), ...flagged];
  return node;
}

const RANGES = [
  ['minimum', 'maximum'],
  ['minLength', 'maxLength'],
  ['minItems', 'maxItems'],
  ['minProperties', 'maxProperties'],
] as const;

function hasType(value: unknown, types: unknown[]): boolean {
  const type = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  return types.includes(type) || (Number.isInteger(value) && types.includes('integer'));
}

/** Where no value could meet two keywords at once, the likelier mistake goes. */
function resolveContradictions(schema: JsonObject): JsonObject {
  const node = { ...schema };
  for (const [low, high] of RANGES)
    if (Number(node[low]) > Number(node[high])) [node[low], node[high]] = [undefined, undefined];

  const values = 'const' in node ? [node.const] : asArray(node.enum);
  const types = [node.type ?? []].flat();
  if (types.length > 0 && values.length > 0 && !values.some((value) => hasType(value, types))) {
    if (types.includes('array') && node.enum)
      [node.items, node.enum] = [{ enum: node.enum, ...asObject(node.items) }, undefined];
    else node.type = undefined;
  }

  // A schema with `properties` refuses other arguments, so one that is only named in `required` could not be given.
  const properties = asObject(node.properties);
  const undeclared = (readNames(node.required) ?? []).filter((name) => !Object.hasOwn(properties, name));
  if (undeclared.length > 0 && node.additionalProperties === false && !node.patternProperties)
    node.properties = { ...properties, ...Object.fromEntries(undeclared.map((name) => [name, {}])) };
  return node;
}

/** OpenAPI's `nullable`, which servers that wrap an API leave in their schemas. */
function allowNull(schema: JsonObject): JsonObject {
  const { $ref, allOf, anyOf, oneOf, ...node } = schema;
  if (node.type) node.type = [...new Set([node.type, 'null'].flat())];
  if (node.enum) node.enum = readEnum([...asArray(node.enum), null]);
  const parts = withoutUndefined({ $ref, allOf, anyOf, oneOf });
  return Object.keys(parts).length > 0 ? { ...node, anyOf: [parts, { type: 'null' }] } : node;
}

function withoutUndefined(node: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(node).filter(([, value]) => value !== undefined));
}

/** One schema's own keywords as valid JSON Schema 2020-12. Its subschemas are objects, not yet normalized. */
export function normalizeKeywords(schema: JsonObject): JsonObject {
  const entries = Object.entries(upgrade(schema))
    .filter(([, value]) => value !== undefined)
    .map(([keyword, value]): [string, unknown] => [keyword, (READERS.get(keyword) ?? readUnknown)(value)]);
  const node = resolveContradictions(withoutUndefined(Object.fromEntries(entries)));
  return withoutUndefined(schema.nullable === true ? allowNull(node) : node);
}
