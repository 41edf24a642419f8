import { isJsonObject, asArray, LONG_INTEGER, asObject, Problem, type JsonObject } from '#shared/contracts';

type Path = (string | number)[];

const LONG_DIGITS = new RegExp(LONG_INTEGER);

const withBranches = (schema: JsonObject): JsonObject[] => [
  schema,
  ...[schema.allOf, schema.anyOf].flatMap(asArray).map(asObject).flatMap(withBranches),
];

function childSchema(schema: JsonObject, step: string | number): unknown {
  return typeof step === 'number'
    ? (asArray(schema.prefixItems)[step] ?? schema.items)
    : (asObject(schema.properties)[step] ?? schema.additionalProperties);
}

/** Every subschema that describes the value at a path. */
function schemasAt(root: JsonObject, path: Path): JsonObject[] {
  return path.reduce(
    (schemas, step) =>
      schemas
        .map((schema) => childSchema(schema, step))
        .filter(isJsonObject)
        .flatMap(withBranches),
    withBranches(root),
  );
}

function restoreExactIntegers(root: JsonObject, value: unknown, path: Path): unknown {
  if (Array.isArray(value))
    return value.map((item, index) => restoreExactIntegers(root, item, [...path, index]));
  if (isJsonObject(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, restoreExactIntegers(root, item, [...path, key])]),
    );
  const isDigits = typeof value === 'string' && LONG_DIGITS.test(value);
  if (!isDigits && (!Number.isInteger(value) || Number.isSafeInteger(value))) return value;
  const schemas = schemasAt(root, path);
  const takesDigits = schemas.some(({ pattern }) => pattern === LONG_INTEGER);
  if (isDigits) return takesDigits ? BigInt(value) : value;
  if (!schemas.some(({ type }) => [type].flat().includes('integer'))) return value;
  const advice = takesDigits ? ' Send its digits as a string.' : '';
  throw new Problem('invalid_arguments', `${path.join('.')}: is too large to be exact as a number.${advice}`);
}

/** An integer over 2^53 was rounded by parsing, and is refused. An integer given as a digit string becomes a `bigint`. */
export function withExactIntegers(schema: JsonObject, args: JsonObject): JsonObject {
  return restoreExactIntegers(schema, args, []) as JsonObject;
}

/** Node has `JSON.rawJSON`, but TypeScript's library does not yet. */
const { rawJSON } = JSON as JSON & { rawJSON: (text: string) => unknown };

export const exactJson = (value: unknown): string =>
  JSON.stringify(value, (_, item: unknown) => (typeof item === 'bigint' ? rawJSON(String(item)) : item));
