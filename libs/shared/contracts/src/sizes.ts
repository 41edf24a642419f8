import { MIB } from './common.js';

const VALUE_CHARS = 8;

/**
 * Whether a value would be over about this many characters as JSON. A part that is held once but used many times
 * counts each time, as it does in a copy. Bytes do not count. Stops at the limit.
 */
export function isLargerThan(root: unknown, maxChars: number): boolean {
  return measureChars(root, maxChars) > maxChars;
}

/** Roughly the length of a value as JSON. Counting stops once it has passed `maxChars`. */
export function measureChars(root: unknown, maxChars = Infinity): number {
  let chars = 0;
  const unseen = [root];
  while (unseen.length > 0 && chars <= maxChars) {
    const value = unseen.pop();
    if (typeof value === 'string') chars += value.length;
    if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) continue;
    if (!Array.isArray(value)) for (const key of Object.keys(value)) chars += key.length;
    for (const part of Object.values(value)) {
      chars += VALUE_CHARS;
      unseen.push(part);
    }
  }
  return chars;
}

/** About a tenth of a second at worst: a needle of 256 characters in a mebibyte. */
const MAX_COMPARED_CHARS = 256 * MIB;

/** No deadline can stop V8's own string search, and its worst case compares the whole needle at every position. */
export function assertSearchable(text: string, needle: string): void {
  if ((text.length - needle.length) * needle.length > MAX_COMPARED_CHARS)
    throw new Error(`A search for ${needle.length} characters among ${text.length} is too costly`);
}
