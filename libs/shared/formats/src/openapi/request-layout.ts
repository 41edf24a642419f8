import { asArray, asObject, type HttpLayout, type HttpParameter, type JsonObject } from '#shared/contracts';
import { BodyReader } from './body.js';
import { findDefaultToSend } from './defaults.js';
import { dereference, dereferenceOrEmpty, asString } from './document.js';
import { Inputs, withDefault } from './inputs.js';
import { preferredType } from './media-types.js';
import { inlineSchema, requestSchema } from './schema.js';

export const PLACES = ['path', 'query', 'header', 'cookie'];
const RESERVED_HEADERS = ['accept', 'authorization', 'content-type', 'content-length', 'cookie', 'host'];

function parameterSchema(document: JsonObject, parameter: JsonObject): JsonObject {
  const [media] = Object.values(asObject(parameter.content));
  const description = asString(parameter.description);
  return inlineSchema(document, {
    ...('default' in parameter && { default: parameter.default }),
    ...asObject(parameter.schema ?? asObject(media).schema),
    ...(description && { description }),
  });
}

function addParameter(document: JsonObject, parameter: JsonObject, inputs: Inputs): void {
  const inlined = parameterSchema(document, parameter);
  const hasContent = Object.keys(asObject(parameter.content)).length > 0;
  inputs.addParameter(
    {
      name: asString(parameter.name),
      in: parameter.in as HttpParameter['in'],
      style: hasContent ? 'json' : asString(parameter.style) || undefined,
      explode: parameter.explode as boolean | undefined,
    },
    withDefault(requestSchema(inlined), findDefaultToSend(parameter, inlined)),
    parameter.required === true || parameter.in === 'path',
  );
}

export const findHeader = ({ parameters }: JsonObject, name: string): JsonObject | undefined =>
  asArray(parameters)
    .map(asObject)
    .find((parameter) => parameter.in === 'header' && asString(parameter.name).toLowerCase() === name);

function replyLayout(
  document: JsonObject,
  operation: JsonObject,
): Pick<HttpLayout, 'accept' | 'replyHeaders'> {
  const replies = Object.entries(asObject(operation.responses)).map(([status, reply]) => ({
    status,
    reply: dereferenceOrEmpty(document, reply),
  }));
  const offered = preferredType(replies.find(({ status }) => status.startsWith('2'))?.reply.content);
  // Some APIs take their version in `Accept`.
  const parameter = findHeader(operation, 'accept');
  const asked = parameter && asString(findDefaultToSend(parameter, parameterSchema(document, parameter)));
  const headers = replies.flatMap(({ reply }) => Object.keys(asObject(reply.headers)));
  return {
    accept: asked || (offered?.includes('json') ? offered : undefined),
    replyHeaders: headers.length > 0 ? [...new Set(headers.map((name) => name.toLowerCase()))] : undefined,
  };
}

/** `credentialParameters` lists the parameters that credentials fill, as lower-case `place:name`. */
export function buildLayout(
  document: JsonObject,
  { method, path }: { method: string; path: string },
  operation: JsonObject,
  credentialParameters: string[],
): { layout: HttpLayout; inputSchema: JsonObject } {
  const inputs = new Inputs();
  for (const parameter of asArray(operation.parameters).map(asObject)) {
    const [name, place] = [asString(parameter.name).toLowerCase(), asString(parameter.in)];
    const isOurs =
      credentialParameters.includes(`${place}:${name}`) ||
      (place === 'header' && RESERVED_HEADERS.includes(name));
    if (!isOurs && PLACES.includes(place)) addParameter(document, parameter, inputs);
  }
  for (const [, name = ''] of path.matchAll(/\{([^{}]+)\}/g)) {
    if (!inputs.parameters.some((known) => known.in === 'path' && known.name === name))
      inputs.addParameter({ name, in: 'path' }, { type: 'string' }, true);
  }
  const body = new BodyReader(document, method, dereference(document, operation.requestBody), inputs).read();
  return {
    layout: { parameters: inputs.parameters, body, ...replyLayout(document, operation) },
    inputSchema: inputs.schema,
  };
}
