import {
  limitTotalChars,
  type TextCounter,
  MIB,
  Problem,
  parseUrl,
  type HttpBinding,
  type HttpLayout,
  type HttpParameter,
  type JsonObject,
} from '#shared/contracts';
import { exactJson, withExactIntegers } from './exact-integers.js';
import { buildBody, type RequestBody } from './request-body.js';
import { serializePathOrHeader, toPairs, toText } from './styles.js';

/** How many times larger than its arguments a request may be, beyond its first MiB. */
const MAX_GROWTH = 16;
/** About the length of a multipart boundary and the headers after it. */
const PART_CHARS = 100;

export interface HttpRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: RequestBody;
}

/** `encodedFor` returns undefined for an omitted argument. A query pair that holds only that argument is dropped. */
function fillTemplate(
  template: string,
  encodedFor: (name: string) => string | undefined,
  count: TextCounter,
): URL {
  const [, origin = '', path = '', query = ''] = /^(\w+:\/\/[^/?]*)?([^?]*)\??(.*)/s.exec(template) ?? [];
  const fill = (part: string, textFor: (name: string) => string): string =>
    part.replace(/\{([^{}]+)\}/g, (_, name: string) => count(textFor(name)));
  const segmentFor = (name: string): string => {
    const text = encodedFor(name) ?? '';
    // Encoding leaves dots alone, and a URL reads these as steps along its path.
    if (['', '.', '..'].includes(text))
      throw new Problem('invalid_arguments', `${name} cannot be "${text}" in a URL.`);
    return text;
  };
  // A host may come with its port.
  const host = fill(origin, (name) => segmentFor(name).replace(/%(3A|5B|5D)/g, decodeURIComponent));
  const pairs = query
    .split('&')
    .filter((pair) => {
      const name = /^[^{=]*=\{([^{}]+)\}$/.exec(pair)?.[1];
      return name === undefined || encodedFor(name) !== undefined;
    })
    .map((pair) => fill(pair, (name) => encodedFor(name) ?? ''))
    .join('&');
  const url = parseUrl(host + fill(path, segmentFor) + (pairs && `?${pairs}`));
  if (!url) throw new Problem('invalid_arguments', `${host} is not a valid address.`);
  return url;
}

function buildFromLayout(
  { method, url: template }: HttpBinding,
  layout: HttpLayout,
  args: JsonObject,
  count: TextCounter,
): HttpRequest {
  const given = (place: HttpParameter['in']): (HttpParameter & { value: unknown })[] =>
    layout.parameters
      .filter(
        (parameter) =>
          parameter.in === place &&
          Object.hasOwn(args, parameter.argument) &&
          args[parameter.argument] !== null,
      )
      .map((parameter) => ({ ...parameter, value: args[parameter.argument] }));
  const pairsIn = (place: HttpParameter['in']): string[] =>
    given(place)
      .flatMap((parameter) => toPairs(parameter, parameter.value))
      .map((pair) => pair.map((text) => count(encodeURIComponent(text.toWellFormed()))).join('='));
  const url = fillTemplate(
    template,
    (name) => {
      const parameter = given('path').find((candidate) => candidate.name === name);
      return parameter && serializePathOrHeader(parameter, parameter.value, encodeURIComponent, count);
    },
    count,
  );
  url.search = [url.search, ...pairsIn('query')].filter(Boolean).join('&');
  const { body, contentType } = buildBody(layout, args, count);
  const headers: Record<string, string> = {
    ...(contentType && { 'content-type': contentType }),
    ...(layout.accept && { accept: layout.accept }),
  };
  for (const parameter of given('header')) {
    const text = serializePathOrHeader(parameter, parameter.value, String, count);
    if (/[^\t\x20-\x7e]/.test(text))
      throw new Problem(
        'invalid_arguments',
        `${parameter.argument} goes in a header, so it must be one line of ASCII.`,
      );
    headers[parameter.name] = text;
  }
  const cookie = pairsIn('cookie').join('; ');
  return { method, url: url.href, headers: cookie ? { ...headers, cookie } : headers, body };
}

/** The request that a binding makes of the arguments, without credentials. */
export function buildRequest(
  binding: HttpBinding,
  args: JsonObject,
  count: TextCounter = String,
): HttpRequest {
  const { method, argumentsIn } = binding;
  if (typeof argumentsIn === 'object') return buildFromLayout(binding, argumentsIn, args, count);
  const unused = new Map(Object.entries(args));
  const url = fillTemplate(
    binding.url,
    (name) => {
      unused.delete(name);
      return Object.hasOwn(args, name) ? encodeURIComponent(toText(args[name])) : undefined;
    },
    count,
  );
  if (argumentsIn === 'json')
    return {
      method,
      url: url.href,
      headers: { 'content-type': 'application/json' },
      body: exactJson(args),
    };
  for (const [name, value] of unused)
    for (const item of [value].flat()) url.searchParams.append(count(name), toText(item));
  return { method, url: url.href, headers: {} };
}

function countChars({ url, headers, body = '' }: HttpRequest): number {
  const head = url.length + Object.values(headers).reduce((sum, { length }) => sum + length, 0);
  if (!Array.isArray(body)) return head + (typeof body === 'string' ? body.length : 0);
  return body.reduce(
    (sum, part) => sum + PART_CHARS + part.name.length + ('text' in part ? part.text.length : 0),
    head,
  );
}

/** Queries and forms repeat a name for each of its values, so small arguments can make a vast request. */
export function buildBoundedRequest({
  binding,
  inputSchema,
  args,
}: {
  binding: HttpBinding;
  inputSchema: JsonObject;
  args: JsonObject;
}): HttpRequest {
  const maxChars = MIB + MAX_GROWTH * JSON.stringify(args).length;
  const message = `The request would be over ${MAX_GROWTH} times the size of its arguments.`;
  // Stops a vast request before it is built. It counts some parts twice.
  const count = limitTotalChars(2 * maxChars, message);
  const request = buildRequest(binding, withExactIntegers(inputSchema, args), count);
  if (countChars(request) > maxChars) throw new Problem('too_large', message);
  return request;
}
