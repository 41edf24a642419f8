import { type TextCounter, isJsonObject, type FormField } from '#shared/contracts';
import { exactJson } from './exact-integers.js';

type Pair = [name: string, value: string];

const DELIMITERS = new Map([
  ['spaceDelimited', ' '],
  ['pipeDelimited', '|'],
  ['tabDelimited', '\t'],
]);

export const toText = (value: unknown): string =>
  typeof value === 'string' ? value.toWellFormed() : exactJson(value);

function nestedPairs(name: string, value: unknown): Pair[] {
  if (typeof value !== 'object' || value === null) return [[name, toText(value ?? '')]];
  return Object.entries(value).flatMap(([key, item]) => nestedPairs(`${name}[${key}]`, item));
}

/** A value in a query, a form or a cookie. */
export function toPairs(
  { name, style = 'form', explode = style === 'form' }: FormField,
  value: unknown,
): Pair[] {
  if (style === 'deepObject') return nestedPairs(name, value);
  if (style === 'json' || typeof value !== 'object' || value === null)
    return [[name, style === 'json' ? exactJson(value) : toText(value ?? '')]];
  const entries = Object.entries(value);
  if (explode) return entries.map(([key, item]) => [Array.isArray(value) ? name : key, toText(item)]);
  return [
    [name, (Array.isArray(value) ? value : entries.flat()).map(toText).join(DELIMITERS.get(style) ?? ',')],
  ];
}

/** A value in a path or a header. */
export function serializePathOrHeader(
  { name, style, explode }: FormField,
  value: unknown,
  encode: (text: string) => string,
  count: TextCounter,
): string {
  if (style === 'json') return encode(exactJson(value));
  const code = (item: unknown): string => encode(toText(item));
  const items = isJsonObject(value)
    ? Object.entries(value).map((entry) => entry.map(code).join(explode ? '=' : ','))
    : [value].flat().map(code);
  if (style === 'label') return `.${items.join(explode ? '.' : ',')}`;
  if (style !== 'matrix') return items.join(',');
  return (explode ? items : [items.join(',')])
    .map((item) => (explode && isJsonObject(value) ? `;${item}` : `;${count(name)}=${item}`))
    .join('');
}
