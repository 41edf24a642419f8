import { types } from 'node:util';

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
 * @this {Record<string, unknown>}
 * @param {string} key
 * @param {unknown} value After its `toJSON`.
 */
function refuseLoss(key, value) {
  const kind = value === null && types.isDate(this[key]) ? 'an invalid Date' : describeLoss(value);
  if (kind) throw new TypeError(`${key ? `"${key}"` : 'The value'} is ${kind}, which JSON cannot hold.`);
  return value;
}

/**
 * Throws where `JSON.stringify` would write `null` or `{}` for a value that holds more.
 * @param {unknown} value
 * @returns {string | undefined}
 */
export const stringifyStrictly = (value) => JSON.stringify(value, refuseLoss);
