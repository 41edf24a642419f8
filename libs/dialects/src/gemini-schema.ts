import { listOf, mapValues, objectOf, plainObject, type JsonObject } from '#contracts';

const BOUNDS = ['minimum', 'maximum', 'minLength', 'maxLength', 'minItems', 'maxItems', 'pattern'];

const valuesOf = (schema: JsonObject): unknown[] =>
  'const' in schema ? [schema.const] : listOf(schema.enum);

function typeOf(schema: JsonObject): unknown {
  if (schema.type) return schema.type;
  if (schema.properties) return 'object';
  if (schema.items) return 'array';
  const types = valuesOf(schema).map((value) =>
    value === null ? 'null' : Number.isInteger(value) ? 'integer' : typeof value,
  );
  return types.length > 0 ? [...new Set(types)] : 'string';
}

/** The schema as a list of alternatives, each of one type. */
function choicesOf(schema: JsonObject): JsonObject[] {
  const { anyOf, oneOf, allOf, ...own } = schema;
  const parts = listOf(allOf).map(objectOf);
  const branches = [...listOf(anyOf), ...listOf(oneOf)].map(objectOf);
  if ((own.properties && branches.length > 0) || parts.some((part) => part.properties ?? part.allOf))
    return [plainObject(schema)];
  if (parts.length > 0) return choicesOf(Object.assign({ anyOf, oneOf }, ...parts, own) as JsonObject);
  if (branches.length > 0) return branches.flatMap((branch) => choicesOf({ ...own, ...branch }));
  return [typeOf(own)].flat().map((type) => ({ ...own, type }));
}

function rewritten(schema: JsonObject): JsonObject {
  const { type, description } = schema;
  const noted = (note: string): string => (typeof description === 'string' ? `${description} ${note}` : note);
  if (type === 'object') {
    const properties = mapValues(objectOf(schema.properties), (property) => geminiSchema(objectOf(property)));
    // Gemini refuses an object with no properties. Admission reads JSON inside a string as that object.
    if (Object.keys(properties).length === 0)
      return { type: 'string', description: noted('A JSON object, as text.') };
    const required = listOf(schema.required).filter((name) => Object.hasOwn(properties, name as string));
    return { type, description, properties, required };
  }
  const plain = {
    type,
    description,
    ...Object.fromEntries(Object.entries(schema).filter(([key]) => BOUNDS.includes(key))),
  };
  if (type === 'array') return { ...plain, items: geminiSchema(objectOf(schema.items)) };
  const values = valuesOf(schema).filter(
    (value) => value !== null && (typeof value === 'string') === (type === 'string'),
  );
  if (values.length === 0) return plain;
  if (type === 'string' && !values.includes('')) return { ...plain, enum: values };
  return {
    ...plain,
    description: noted(`One of: ${values.map((value) => JSON.stringify(value)).join(', ')}.`),
  };
}

/** A schema without references, in the subset of OpenAPI 3.0 that Gemini accepts. */
export function geminiSchema(schema: JsonObject): JsonObject {
  const choices = choicesOf(schema);
  const [first = { type: 'string' }, ...others] = choices
    .filter(({ type }) => type !== 'null')
    .map(rewritten);
  const nullable = choices.some(({ type }) => type === 'null') && { nullable: true };
  // `anyOf` may have no other keyword beside it.
  return others.length > 0 ? { anyOf: [{ ...first, ...nullable }, ...others] } : { ...first, ...nullable };
}
