import { types } from 'node:util';

/** A longer field is named, not cut, since part of a secret would not be masked. */
const MAX_FIELD_CHARS = 1_000_000;

/**
 * What the value is, if JSON would lose its content. These tests also hold for the values of another realm.
 * @param {unknown} value
 */
function describeLoss(value) {
  if (typeof value === 'number') return !Number.isFinite(value) && String(value);
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return false;
  if (types.isNativeError(value)) return !Object.keys(value).includes('message') && 'an Error';
  const tag = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (tag === 'Object' || types.isBoxedPrimitive(value) || types.isTypedArray(value)) return false;
  const isLost = types.isMap(value) || types.isSet(value) || Object.keys(value).length === 0;
  return isLost && `${/^[AEIO]/.test(tag) ? 'an' : 'a'} ${tag}`;
}

/**
 * Also knows an invalid Date, which its `toJSON` has made null.
 * @param {unknown} given
 * @param {unknown} value After its `toJSON`.
 */
const findLoss = (given, value) =>
  value === null && types.isDate(given) ? 'an invalid Date' : describeLoss(value);

/**
 * @this {Record<string, unknown>}
 * @param {string} key
 * @param {unknown} value
 */
function refuseLoss(key, value) {
  const kind = findLoss(this[key], value);
  if (kind) throw new TypeError(`${key ? `"${key}"` : 'The value'} is ${kind}, which JSON cannot hold.`);
  return value;
}

/**
 * @this {Record<string, unknown>}
 * @param {string} key
 * @param {unknown} value
 */
function nameLoss(key, value) {
  if (typeof value === 'bigint') return String(value);
  const kind = findLoss(this[key], value);
  return kind ? `[${kind}]` : value;
}

/**
 * Throws where `JSON.stringify` would write `null` or `{}` for a value that holds more.
 * @param {unknown} value
 * @returns {string | undefined}
 */
export const stringifyStrictly = (value) => JSON.stringify(value, refuseLoss);

/**
 * Writes fields for a reader, and never throws: what JSON cannot hold is named.
 * @param {object} fields
 */
export function describeFields(fields) {
  const members = Object.entries(fields).map(([name, value]) => {
    try {
      const member = JSON.stringify({ [name]: value }, nameLoss).slice(1, -1);
      return member.length > MAX_FIELD_CHARS ? `${JSON.stringify(name)}:"[too long]"` : member;
    } catch {
      return `${JSON.stringify(name)}:"[not JSON]"`;
    }
  });
  return `{${members.filter(Boolean).join()}}`;
}
