import { asArray, mapValues, asObject, type JsonObject } from '#shared/contracts';
import { dereferenceOrEmpty, asString } from './document.js';
import { isMultipartType } from './media-types.js';

const STYLES = new Map<unknown, string>([
  ['ssv', 'spaceDelimited'],
  ['tsv', 'tabDelimited'],
  ['pipes', 'pipeDelimited'],
]);
const FLOWS = new Map<unknown, string>([
  ['accessCode', 'authorizationCode'],
  ['application', 'clientCredentials'],
]);

function convertParameter({
  name,
  in: place,
  required,
  description,
  collectionFormat,
  ...schema
}: JsonObject): JsonObject {
  return {
    name,
    in: place,
    required,
    schema: { ...schema, description },
    style: STYLES.get(collectionFormat),
    explode: collectionFormat === 'multi',
  };
}

/** A Swagger 2 operation's parameters and body, as OpenAPI 3 writes them. */
export function upgradedOperation(
  document: JsonObject,
  operation: JsonObject,
  given: JsonObject[],
): JsonObject {
  const consumes = asArray(operation.consumes ?? document.consumes).map(asString);
  const body = given.find((parameter) => parameter.in === 'body');
  const fields = given.filter((parameter) => parameter.in === 'formData').map(convertParameter);
  const toContent = (types: string[], media: JsonObject): JsonObject =>
    Object.fromEntries(types.map((type) => [type, media]));
  const byName = (pick: (field: JsonObject) => unknown): JsonObject =>
    Object.fromEntries(fields.map((field) => [asString(field.name), pick(field)]));
  const required = fields.filter((field) => field.required).map(({ name }) => name);
  const hasFile = fields
    .flatMap(({ schema }) => [asObject(schema), asObject(asObject(schema).items)])
    .some(({ type, format }) => type === 'file' || format === 'binary');
  const isMultipart =
    hasFile || (consumes.some(isMultipartType) && !consumes.some((type) => type.includes('urlencoded')));
  const produced = toContent(asArray(operation.produces ?? document.produces).map(asString), {});
  const form = fields.length > 0 && {
    required: required.length > 0,
    content: toContent([isMultipart ? 'multipart/form-data' : 'application/x-www-form-urlencoded'], {
      schema: { type: 'object', properties: byName(({ schema }) => schema), required },
      encoding: byName(({ style, explode }) => ({ style, explode })),
    }),
  };
  return {
    ...operation,
    parameters: given
      .filter((parameter) => parameter !== body && parameter.in !== 'formData')
      .map(convertParameter),
    requestBody: body
      ? {
          ...body,
          content: toContent(consumes.length > 0 ? consumes : ['application/json'], { schema: body.schema }),
        }
      : form,
    responses: mapValues({ 200: {}, ...asObject(operation.responses) }, (reply) => ({
      headers: dereferenceOrEmpty(document, reply).headers,
      content: produced,
    })),
  };
}

export function upgradedScheme(definition: unknown): JsonObject {
  const scheme = asObject(definition);
  if (scheme.type === 'basic') return { type: 'http', scheme: 'basic' };
  return { ...scheme, flows: { [FLOWS.get(scheme.flow) ?? 'other']: scheme } };
}
