import { asArray, mapValues, asObject, flattenToObjectSchema, type JsonObject } from '#shared/contracts';

const BOUNDS = ['minimum', 'maximum', 'minLength', 'maxLength', 'minItems', 'maxItems', 'pattern'];

// Alternatives each get a copy of the keywords beside them, so nested ones multiply.
const MAX_READINGS = 100;
const MAX_READ_CHARS = 5_000_000;

/** Counts a schema as read once more, and throws when too much has been. */
type ChargeBudget = (schema: JsonObject) => void;

const allowedValues = (schema: JsonObject): unknown[] =>
  'const' in schema ? [schema.const] : asArray(schema.enum);

function inferType(schema: JsonObject): unknown {
  if (schema.type) return schema.type;
  if (schema.properties) return 'object';
  if (schema.items ?? schema.prefixItems) return 'array';
  const types = allowedValues(schema).map((value) =>
    value === null ? 'null' : Number.isInteger(value) ? 'integer' : typeof value,
  );
  return types.length > 0 ? [...new Set(types)] : 'string';
}

/** The schema as a list of alternatives, each of one type. */
function convertChoices(schema: JsonObject, spend: ChargeBudget): JsonObject[] {
  spend(schema);
  const { anyOf, oneOf, allOf, ...own } = schema;
  const parts = asArray(allOf).map(asObject);
  const branches = [...asArray(anyOf), ...asArray(oneOf)].map(asObject);
  if ((own.properties && branches.length > 0) || parts.some((part) => part.properties ?? part.allOf))
    return [flattenToObjectSchema(schema)];
  if (parts.length > 0)
    return convertChoices(Object.assign({ anyOf, oneOf }, ...parts, own) as JsonObject, spend);
  if (branches.length > 0) return branches.flatMap((branch) => convertChoices({ ...own, ...branch }, spend));
  return [...new Set([inferType(own)].flat())].map((type) => ({ ...own, type }));
}

/** Gemini has no tuples, so each place may hold what any place does. */
function itemSchema({ prefixItems, items }: JsonObject): JsonObject {
  if (!prefixItems) return asObject(items);
  const places = [...asArray(prefixItems), ...(Object.keys(asObject(items)).length > 0 ? [items] : [])];
  return { anyOf: [...new Map(places.map((place) => [JSON.stringify(place), place])).values()] };
}

function rewriteKeywords(schema: JsonObject, spend: ChargeBudget): JsonObject {
  spend(schema);
  const { type, description } = schema;
  const noted = (note: string): string => (typeof description === 'string' ? `${description} ${note}` : note);
  if (type === 'object') {
    const properties = mapValues(asObject(schema.properties), (property) =>
      convertSchema(asObject(property), spend),
    );
    // Gemini refuses an object with no properties. Admission reads JSON inside a string as that object.
    if (Object.keys(properties).length === 0)
      return { type: 'string', description: noted('A JSON object, as text.') };
    const required = asArray(schema.required).filter((name) => Object.hasOwn(properties, name as string));
    return { type, description, properties, required };
  }
  const plain = {
    type,
    description,
    ...Object.fromEntries(Object.entries(schema).filter(([key]) => BOUNDS.includes(key))),
  };
  if (type === 'array') return { ...plain, items: convertSchema(itemSchema(schema), spend) };
  const values = allowedValues(schema).filter(
    (value) => value !== null && (typeof value === 'string') === (type === 'string'),
  );
  if (values.length === 0) return plain;
  if (type === 'string' && !values.includes('')) return { ...plain, enum: values };
  return {
    ...plain,
    description: noted(`One of: ${values.map((value) => JSON.stringify(value)).join(', ')}.`),
  };
}

function convertSchema(schema: JsonObject, spend: ChargeBudget): JsonObject {
  const choices = convertChoices(schema, spend);
  const [first = { type: 'string' }, ...others] = choices
    .filter(({ type }) => type !== 'null')
    .map((choice) => rewriteKeywords(choice, spend));
  const nullable = choices.some(({ type }) => type === 'null') && { nullable: true };
  // `anyOf` may have no other keyword beside it.
  return others.length > 0 ? { anyOf: [{ ...first, ...nullable }, ...others] } : { ...first, ...nullable };
}

/** A schema without references, in the subset of OpenAPI 3.0 that Gemini accepts. */
export function geminiSchema(schema: JsonObject): JsonObject {
  let room = Math.min(MAX_READINGS * JSON.stringify(schema).length, MAX_READ_CHARS);
  return convertSchema(schema, (part) => {
    room -= JSON.stringify(part).length;
    if (room < 0)
      throw new Error('Its schema is too large, or has too many nested alternatives, for Gemini.');
  });
}
