import { types } from 'node:util';

/**
 * @param {string} key
 * @param {unknown} value
 */
function refuseLoss(key, value) {
  const isNonFinite = typeof value === 'number' && !Number.isFinite(value);
  // These tests also hold for the values of another realm.
  const kind = isNonFinite ? String(value) : types.isMap(value) ? 'a Map' : types.isSet(value) && 'a Set';
  if (kind) throw new TypeError(`${key ? `"${key}"` : 'The value'} is ${kind}, which JSON cannot hold.`);
  return value;
}

/**
 * Throws where `JSON.stringify` would write `null` for a number, or `{}` for a collection.
 * @param {unknown} value
 * @returns {string | undefined}
 */
export const stringifyStrictly = (value) => JSON.stringify(value, refuseLoss);
