import {
  listOf,
  objectOf,
  plainObject,
  type HttpLayout,
  type HttpParameter,
  type JsonObject,
} from '#contracts';
import { follow, stringOf } from './document.js';
import { requestSchema } from './schema.js';

const PLACES = ['path', 'query', 'header', 'cookie'];
const RESERVED_HEADERS = ['accept', 'authorization', 'content-type', 'content-length', 'cookie', 'host'];
const PREFERRED_TYPES = [/^application\/json\b/, /[/+]json\b/, /form-urlencoded/, /form-data/, /./];

function preferredType(content: unknown): string | undefined {
  const types = Object.keys(objectOf(content));
  return PREFERRED_TYPES.map((pattern) => types.find((type) => pattern.test(type))).find(Boolean);
}

/** Collects an operation's arguments, each under a name of its own. */
class Inputs {
  readonly parameters: HttpParameter[] = [];
  private readonly properties = new Map<string, unknown>();
  private readonly required: string[] = [];

  add(name: string, place: string, schema: unknown, isRequired: boolean): string {
    let argument = name;
    while (this.properties.has(argument)) argument = `${place}_${argument}`;
    this.properties.set(argument, schema);
    if (isRequired) this.required.push(argument);
    return argument;
  }

  addParameter(
    name: string,
    place: HttpParameter['in'],
    schema: JsonObject,
    { required, style, explode }: JsonObject,
  ): void {
    const argument = this.add(name, place, schema, required === true || place === 'path');
    const isFile = [schema.format, objectOf(schema.items).format].includes('binary') || undefined;
    this.parameters.push({
      argument,
      name,
      in: place,
      style: stringOf(style) || undefined,
      explode: explode as boolean | undefined,
      isFile,
    });
  }

  get schema(): JsonObject {
    return { type: 'object', properties: Object.fromEntries(this.properties), required: this.required };
  }
}

/** A body that is a list of fields becomes arguments of its own; any other is the argument `body`. */
function addBody(document: JsonObject, requestBody: JsonObject, inputs: Inputs): HttpLayout['body'] {
  const type = preferredType(requestBody.content);
  if (!type) return undefined;
  const contentType = type.includes('*') ? 'application/json' : type;
  const media = objectOf(objectOf(requestBody.content)[type]);
  const isRequired = requestBody.required === true;
  const isStructured = /json|form-/.test(contentType);
  const schema = isStructured
    ? requestSchema(document, media.schema)
    : { type: 'string', description: `The body, as ${contentType}.` };
  const { properties, required } = plainObject(schema);
  const isOpen = ['anyOf', 'additionalProperties', 'patternProperties'].some((keyword) => schema[keyword]);
  if (isOpen || Object.keys(properties).length === 0)
    return { contentType, isRequired, argument: inputs.add('body', 'request', schema, isRequired) };
  for (const [name, field] of Object.entries(properties)) {
    const encoding = objectOf(objectOf(media.encoding)[name]);
    inputs.addParameter(name, 'body', objectOf(field), {
      ...encoding,
      required: isRequired && required.includes(name),
    });
  }
  return { contentType, isRequired };
}

/** `signed` lists the parameters that credentials fill, as lower-case `place:name`. */
export function layoutOf(
  document: JsonObject,
  path: string,
  operation: JsonObject,
  signed: string[],
): { layout: HttpLayout; inputSchema: JsonObject } {
  const inputs = new Inputs();
  for (const parameter of listOf(operation.parameters).map(objectOf)) {
    const [name, place] = [stringOf(parameter.name), stringOf(parameter.in)];
    const isOurs =
      signed.includes(`${place}:${name.toLowerCase()}`) ||
      (place === 'header' && RESERVED_HEADERS.includes(name.toLowerCase()));
    if (isOurs || !PLACES.includes(place)) continue;
    const [media] = Object.values(objectOf(parameter.content));
    const description = stringOf(parameter.description);
    const schema = requestSchema(document, {
      ...objectOf(parameter.schema ?? objectOf(media).schema),
      ...(description && { description }),
    });
    inputs.addParameter(
      name,
      place as HttpParameter['in'],
      schema,
      media ? { ...parameter, style: 'json' } : parameter,
    );
  }
  for (const [, name = ''] of path.matchAll(/\{([^{}]+)\}/g)) {
    if (!inputs.parameters.some((known) => known.in === 'path' && known.name === name))
      inputs.addParameter(name, 'path', { type: 'string' }, {});
  }
  const body = addBody(document, follow(document, operation.requestBody), inputs);
  const [, success] =
    Object.entries(objectOf(operation.responses)).find(([status]) => status.startsWith('2')) ?? [];
  const offered = preferredType(objectOf(success).content);
  return {
    layout: { parameters: inputs.parameters, body, accept: offered?.includes('json') ? offered : undefined },
    inputSchema: inputs.schema,
  };
}
