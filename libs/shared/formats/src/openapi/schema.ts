import {
  inlineRefs,
  isJsonObject,
  asArray,
  LONG_INTEGER,
  mapSubschemas,
  asObject,
  type JsonObject,
} from '#shared/contracts';
import { mergeAllOf } from './composition.js';
import { defaultValue, isLongInteger, isNumeric } from './defaults.js';
import { asString } from './document.js';

const KEPT: Record<string, string[]> = {
  string: ['description', 'format', 'pattern', 'contentMediaType', 'contentEncoding'],
  number: [
    'minimum',
    'maximum',
    'exclusiveMinimum',
    'exclusiveMaximum',
    'minLength',
    'maxLength',
    'minItems',
    'maxItems',
    'minProperties',
  ],
  object: [
    'enum',
    'required',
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
function withLongIntegers(schema: JsonObject, fallback: unknown): JsonObject {
  const { description, enum: listed, const: only, ...number } = schema;
  const types = [schema.type].flat();
  if (!isNumeric(types) || types.includes('string')) return schema;
  const either = (...anyOf: JsonObject[]): JsonObject => ({ description, type: [...types, 'string'], anyOf });
  const digits = { type: 'string', pattern: LONG_INTEGER, description: 'The digits of one above 2^53.' };
  const choices = 'const' in schema ? [only] : asArray(listed);
  if (choices.length > 0)
    return choices.some(isLongInteger) ? { ...either(number, digits), enum: choices } : schema;
  const isLong = types.includes('integer') && /^u?int64$/.test(asString(schema.format));
  return (isLong || isLongInteger(fallback)) && !Number.isSafeInteger(schema.maximum)
    ? either(number, digits)
    : schema;
}

/** Spellings that are not JSON Schema, but whose meaning is plain. */
function withPlainTypes(schema: JsonObject): JsonObject {
  const types = [schema.type].flat();
  if (types.includes('file') || schema.format === 'file')
    return { ...schema, type: 'string', format: 'binary' };
  const { enum: values, ...rest } = schema;
  const listsItems = types.includes('array') && Array.isArray(values) && !values.some(Array.isArray);
  return listsItems ? { ...rest, items: { enum: values, ...asObject(schema.items) } } : schema;
}

function isReadOnly(field: unknown): boolean {
  const { readOnly, anyOf } = mergeAllOf(asObject(field));
  const choices = asArray(anyOf).filter((choice) => asObject(choice).type !== 'null');
  return readOnly === undefined ? choices.length > 0 && choices.every(isReadOnly) : readOnly === true;
}

const readOnlyFields = ({ properties }: JsonObject): string[] =>
  Object.entries(asObject(properties)).flatMap(([name, field]) => (isReadOnly(field) ? name : []));

/** Leaves out read-only fields. A choice may require a field that the enclosing schema defines. */
function withoutReadOnly(schema: JsonObject, inherited: string[]): JsonObject {
  const { properties, required, anyOf } = schema;
  const own = new Set([...inherited, ...readOnlyFields(schema)]);
  const inChoices = new Set(asArray(anyOf).flatMap((choice) => readOnlyFields(mergeAllOf(asObject(choice)))));
  return {
    ...schema,
    properties: isJsonObject(properties)
      ? Object.fromEntries(Object.entries(properties).filter(([name]) => !own.has(name)))
      : undefined,
    required: Array.isArray(required)
      ? required.filter((name) => typeof name === 'string' && !own.has(name) && !inChoices.has(name))
      : undefined,
  };
}

function convert(inlined: JsonObject, inheritedReadOnly: string[]): JsonObject {
  const merged = withPlainTypes(mergeAllOf(inlined));
  const given = withoutReadOnly(merged, inheritedReadOnly);
  const schema: JsonObject = Object.fromEntries(
    Object.entries(given).filter(
      ([keyword, value]) => keyword === 'const' || (value !== null && KEPT[typeof value]?.includes(keyword)),
    ),
  );
  if (given.exclusiveMinimum === true) schema.exclusiveMinimum = schema.minimum;
  if (given.exclusiveMaximum === true) schema.exclusiveMaximum = schema.maximum;
  // A default is the server's to apply: sent in a PATCH, it would overwrite a value.
  if ('default' in given)
    schema.description =
      `${asString(given.description)} Default: ${JSON.stringify(defaultValue(given) ?? given.default)}.`.trim();
  const types = [given.type].flat().filter((type) => TYPES.includes(asString(type)));
  if (types.length > 0) schema.type = types.length > 1 ? types : types[0];
  const readOnly = schema.anyOf ? [...inheritedReadOnly, ...readOnlyFields(merged)] : [];
  const result = withLongIntegers(
    mapSubschemas(schema, (child, keyword) => convert(child, /^a(ny|ll)Of$/.test(keyword) ? readOnly : [])),
    given.default,
  );
  if (given.nullable !== true) return result;
  if (types.length === 0 || result.allOf || result.anyOf) return { anyOf: [result, { type: 'null' }] };
  return {
    ...result,
    type: [...new Set([...types, 'null'])],
    ...('enum' in result && { enum: [...new Set([...asArray(result.enum), null])] }),
  };
}

/** A schema of the document with its references filled in. */
export const inlineSchema = (document: JsonObject, schema: unknown): JsonObject =>
  inlineRefs(asObject(schema), document);

/** An inlined schema of any OpenAPI version as JSON Schema, for what a request may hold. */
export const requestSchema = (inlined: JsonObject): JsonObject => convert(inlined, []);
