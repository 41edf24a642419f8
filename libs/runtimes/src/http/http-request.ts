import {
  isJsonObject,
  objectOf,
  Problem,
  type HttpBinding,
  type HttpLayout,
  type HttpParameter,
  type JsonObject,
} from '#contracts';
import { exactJson } from './exact-integers.js';

export interface HttpRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: string | FormData;
}

type Pair = [name: string, value: string];
type Placement = Pick<HttpParameter, 'name' | 'style' | 'explode'>;

const DELIMITERS: Record<string, string> = { spaceDelimited: ' ', pipeDelimited: '|', tabDelimited: '\t' };

const textOf = (value: unknown): string =>
  typeof value === 'string' ? value.toWellFormed() : exactJson(value);

function nestedPairs(name: string, value: unknown): Pair[] {
  if (typeof value !== 'object' || value === null) return [[name, textOf(value ?? '')]];
  return Object.entries(value).flatMap(([key, item]) => nestedPairs(`${name}[${key}]`, item));
}

/** A value in a query, a form or a cookie. */
function pairsOf({ name, style = 'form', explode = style === 'form' }: Placement, value: unknown): Pair[] {
  if (style === 'deepObject') return nestedPairs(name, value);
  if (style === 'json' || typeof value !== 'object' || value === null)
    return [[name, style === 'json' ? exactJson(value) : textOf(value ?? '')]];
  const entries = Object.entries(value);
  if (explode) return entries.map(([key, item]) => [Array.isArray(value) ? name : key, textOf(item)]);
  return [[name, (Array.isArray(value) ? value : entries.flat()).map(textOf).join(DELIMITERS[style] ?? ',')]];
}

/** A value in a path or a header. */
function joined(
  { name, style, explode }: Placement,
  value: unknown,
  encode: (text: string) => string,
): string {
  if (style === 'json') return encode(exactJson(value));
  const code = (item: unknown): string => encode(textOf(item));
  const items = isJsonObject(value)
    ? Object.entries(value).map((entry) => entry.map(code).join(explode ? '=' : ','))
    : [value].flat().map(code);
  if (style === 'label') return `.${items.join(explode ? '.' : ',')}`;
  if (style !== 'matrix') return items.join(',');
  return (explode ? items : [items.join(',')])
    .map((item) => (explode && isJsonObject(value) ? `;${item}` : `;${name}=${item}`))
    .join('');
}

/** `encodedFor` gives undefined for an argument that was left out, and a query pair that is only that goes too. */
function filled(template: string, encodedFor: (name: string) => string | undefined): URL {
  const [, origin = '', path = '', query = ''] = /^(\w+:\/\/[^/?]*)?([^?]*)\??(.*)$/s.exec(template) ?? [];
  const fill = (part: string, textFor: (name: string) => string): string =>
    part.replace(/\{([^{}]+)\}/g, (_, name: string) => textFor(name));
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
  const url = URL.parse(host + fill(path, segmentFor) + (pairs && `?${pairs}`));
  if (!url) throw new Problem('invalid_arguments', `${host} is not a valid address.`);
  return url;
}

function bodyOf({ body, parameters }: HttpLayout, args: JsonObject): Partial<HttpRequest> {
  if (!body) return {};
  const { contentType, argument, isRequired } = body;
  const fields = parameters.filter((field) => field.in === 'body' && Object.hasOwn(args, field.argument));
  const value = argument
    ? args[argument]
    : Object.fromEntries(fields.map((field) => [field.name, args[field.argument]]));
  if (value === undefined || (!argument && fields.length === 0 && !isRequired)) return {};
  const headers = { 'content-type': contentType };
  if (/[/+]json\b/.test(contentType)) return { headers, body: exactJson(value) };
  if (!/form-(data|urlencoded)/.test(contentType)) return { headers, body: textOf(value) };
  const fieldOf = (name: string): HttpParameter | undefined => fields.find((field) => field.name === name);
  const pairs = Object.entries(objectOf(value)).flatMap(([name, item]) =>
    pairsOf(
      {
        name,
        style: fieldOf(name)?.style ?? (isJsonObject(item) ? 'json' : 'form'),
        explode: fieldOf(name)?.explode,
      },
      item,
    ),
  );
  if (contentType.includes('urlencoded')) return { headers, body: new URLSearchParams(pairs).toString() };
  const form = new FormData();
  for (const [name, text] of pairs) form.append(name, fieldOf(name)?.isFile ? new File([text], name) : text);
  return { body: form };
}

function laidOut({ method, url: template }: HttpBinding, layout: HttpLayout, args: JsonObject): HttpRequest {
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
      .flatMap((parameter) => pairsOf(parameter, parameter.value))
      .map((pair) => pair.map((text) => encodeURIComponent(text.toWellFormed())).join('='));
  const url = filled(template, (name) => {
    const parameter = given('path').find((candidate) => candidate.name === name);
    return parameter && joined(parameter, parameter.value, encodeURIComponent);
  });
  url.search = [url.search, ...pairsIn('query')].filter(Boolean).join('&');
  const { body, headers: bodyHeaders } = bodyOf(layout, args);
  const headers: Record<string, string> = { ...bodyHeaders, ...(layout.accept && { accept: layout.accept }) };
  for (const parameter of given('header')) {
    const text = joined(parameter, parameter.value, String);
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
export function requestOf(binding: HttpBinding, args: JsonObject): HttpRequest {
  const { method, argumentsIn } = binding;
  if (typeof argumentsIn === 'object') return laidOut(binding, argumentsIn, args);
  const unused = new Map(Object.entries(args));
  const url = filled(binding.url, (name) => {
    unused.delete(name);
    return Object.hasOwn(args, name) ? encodeURIComponent(textOf(args[name])) : undefined;
  });
  if (argumentsIn === 'json')
    return {
      method,
      url: url.href,
      headers: { 'content-type': 'application/json' },
      body: exactJson(args),
    };
  for (const [name, value] of unused)
    for (const item of [value].flat()) url.searchParams.append(name, textOf(item));
  return { method, url: url.href, headers: {} };
}
