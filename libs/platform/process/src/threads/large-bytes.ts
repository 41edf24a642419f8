import { isMap, isUint8Array } from 'node:util/types';
import { KIB } from '#shared/contracts';

/** A smaller array is cloned quickly, and may share its buffer with others. */
const LARGE_BYTES = 64 * KIB;
/** Deep enough for the files of a skill in an object in a job's input. */
const MAX_DEPTH = 3;
/** An object with more is a tenant's JSON, which holds no bytes and is costly to rebuild. */
const MAX_FIELDS = 10;

/** The value, with `replace` applied to the large byte arrays in its maps and plain objects. */
export function mapLargeBytes(
  value: unknown,
  replace: (bytes: Uint8Array) => Uint8Array,
  depth = 0,
): unknown {
  if (isUint8Array(value)) return value.length < LARGE_BYTES ? value : replace(value);
  if (depth === MAX_DEPTH || typeof value !== 'object' || value === null) return value;
  const mapEntry = ([key, item]: [unknown, unknown]): [unknown, unknown] => [
    key,
    mapLargeBytes(item, replace, depth + 1),
  ];
  if (isMap(value)) return new Map([...value].map(mapEntry));
  const isRecord =
    Object.getPrototypeOf(value) === Object.prototype && Object.keys(value).length <= MAX_FIELDS;
  return isRecord ? Object.fromEntries(Object.entries(value).map(mapEntry)) : value;
}
