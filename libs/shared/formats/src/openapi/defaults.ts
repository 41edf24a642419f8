import { LONG_INTEGER, isJsonObject, isOfType, asArray, type JsonObject } from '#shared/contracts';
import { mergeAllOf } from './composition.js';
import { asString } from './document.js';

const HEADER_TEXT = /^[\x20-\x7e]+$/;
const BOOLEANS = new Map([
  ['true', true],
  ['false', false],
]);

const LONG_DIGITS = new RegExp(LONG_INTEGER);

/** Whether a value is the digits of an integer that a number cannot hold. */
export const isLongInteger = (value: unknown): value is string =>
  typeof value === 'string' && LONG_DIGITS.test(value) && !Number.isSafeInteger(Number(value));

export const isNumeric = (types: unknown[]): boolean => types.includes('integer') || types.includes('number');

/** YAML reads `default: 2` as a number, and generators quote `"10"`, whatever the type beside it. */
function asType(value: unknown, types: string[]): unknown {
  const fits = (candidate: unknown): boolean =>
    types.length === 0 || types.some((type) => isOfType(type, candidate));
  if (fits(value) || (isLongInteger(value) && isNumeric(types))) return value;
  if (typeof value === 'number' || typeof value === 'boolean') return [String(value)].find(fits);
  if (typeof value !== 'string') return undefined;
  if (/^-?\d+$/.test(value) && !Number.isSafeInteger(Number(value))) return undefined;
  return [Number(value), BOOLEANS.get(value)].find(fits);
}

/** The default of an inlined schema, if the schema allows it. */
export function defaultValue(inlined: JsonObject): unknown {
  const { default: given, type, enum: allowed } = mergeAllOf(inlined);
  // Kubernetes gives every object the default `{}`, even one that has required fields.
  if (given == null || given === '' || isJsonObject(given)) return undefined;
  const value = asType(
    given,
    [type].flat().filter((name) => typeof name === 'string'),
  );
  return allowed === undefined || asArray(allowed).includes(value) ? value : undefined;
}

/**
 * What is sent for a parameter that the caller leaves out. Most defaults are the server's to apply. But a server
 * cannot do without a required parameter, and one that gets no version may answer in another than the document's.
 */
export function findDefaultToSend({ name, in: place, required }: JsonObject, inlined: JsonObject): unknown {
  const isNeeded = required === true || place === 'path' || /(^|api[-_]?|-)version$/i.test(asString(name));
  if (!isNeeded && place !== 'header') return undefined;
  const schema = mergeAllOf(inlined);
  const choices = 'const' in schema ? [schema.const] : asArray(schema.enum);
  const onlyChoice = isNeeded && choices.length === 1 && ![schema.type].flat().includes('array');
  const value = defaultValue(onlyChoice ? { ...schema, default: choices[0] } : schema);
  return place === 'header' && typeof value === 'string' && !HEADER_TEXT.test(value) ? undefined : value;
}
