import { inlineRefs, listOf, LONG_INTEGER, mapSubschemas, objectOf, type JsonObject } from '#contracts';
import { stringOf } from './document.js';

const KEPT: Record<string, string[]> = {
  string: ['description', 'format', 'pattern'],
  number: [
    'minimum',
    'maximum',
    'exclusiveMinimum',
    'exclusiveMaximum',
    'minLength',
    'maxLength',
    'minItems',
    'maxItems',
  ],
  object: [
    'enum',
    'properties',
    'additionalProperties',
    'patternProperties',
    'items',
    'prefixItems',
    'allOf',
    'anyOf',
  ],
  boolean: ['additionalProperties', 'uniqueItems'],
};
const TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'];

/** A JSON number cannot hold every 64-bit id, so a long one may be given as its digits. */
function withLongIntegers(schema: JsonObject): JsonObject {
  const { description, ...integer } = schema;
  const types = [schema.type].flat();
  const isLong = types.includes('integer') && /^u?int64$/.test(stringOf(schema.format));
  const isLimited = 'enum' in schema || 'const' in schema || Number.isSafeInteger(schema.maximum);
  if (!isLong || isLimited || types.includes('string')) return schema;
  const digits = { type: 'string', pattern: LONG_INTEGER, description: 'The digits of one above 2^53.' };
  return { description, type: [...types, 'string'], anyOf: [integer, digits] };
}

function converted(given: JsonObject): JsonObject {
  const { properties, required, nullable, oneOf, exclusiveMinimum, exclusiveMaximum } = given;
  const isWritable = (name: unknown): boolean =>
    objectOf(objectOf(properties)[stringOf(name)]).readOnly !== true;
  // Documents often list overlapping choices under `oneOf`, which would refuse good arguments.
  const entries = Object.entries({ anyOf: oneOf, ...given });
  const schema: JsonObject = Object.fromEntries(
    entries.filter(
      ([keyword, value]) => keyword === 'const' || (value !== null && KEPT[typeof value]?.includes(keyword)),
    ),
  );
  if (properties)
    schema.properties = Object.fromEntries(
      Object.entries(objectOf(properties)).filter(([name]) => isWritable(name)),
    );
  if (Array.isArray(required)) schema.required = required.filter(isWritable);
  if (exclusiveMinimum === true) schema.exclusiveMinimum = given.minimum;
  if (exclusiveMaximum === true) schema.exclusiveMaximum = given.maximum;
  // A default is the server's to apply: sent in a PATCH, it would overwrite a value.
  if ('default' in given)
    schema.description = `${stringOf(given.description)} Default: ${JSON.stringify(given.default)}.`.trim();
  const types = [given.type].flat().filter((type) => TYPES.includes(stringOf(type)));
  if (types.length > 0) schema.type = types.length > 1 ? types : types[0];
  const result = withLongIntegers(mapSubschemas(schema, converted));
  if (nullable !== true && given['x-nullable'] !== true) return result;
  if (types.length === 0 || result.allOf || result.anyOf) return { anyOf: [result, { type: 'null' }] };
  return {
    ...result,
    type: [...new Set([...types, 'null'])],
    ...('enum' in result && { enum: [...new Set([...listOf(result.enum), null])] }),
  };
}

/** A schema of any OpenAPI version as self-contained JSON Schema, for what a request may hold. */
export function requestSchema(document: JsonObject, schema: unknown): JsonObject {
  return converted(inlineRefs(objectOf(schema), document));
}
