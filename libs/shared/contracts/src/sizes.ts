import { MIB } from './common.js';
import { Problem } from './problem.js';

const VALUE_CHARS = 8;
/** What V8 takes for an empty object and the pointer to it. */
export const PARSED_VALUE_BYTES = 64;

/**
 * Whether a value would be over about this many characters as JSON. A part that is held once but used many times
 * counts each time, as it does in a copy. Bytes do not count. Stops at the limit.
 */
export function isLargerThan(root: unknown, maxChars: number): boolean {
  return measureChars(root, maxChars) > maxChars;
}

/** Roughly the length of a value as JSON. Counting stops once it has passed `maxChars`. */
export function measureChars(root: unknown, maxChars = Infinity): number {
  return measure(root, maxChars, VALUE_CHARS);
}

/** Roughly the memory that a value takes once parsed. Counting stops once it has passed `maxBytes`. */
export function measureMemory(root: unknown, maxBytes = Infinity): number {
  return measure(root, maxBytes, PARSED_VALUE_BYTES);
}

function measure(root: unknown, maxChars: number, valueChars: number): number {
  let chars = 0;
  const unseen = [root];
  while (unseen.length > 0 && chars <= maxChars) {
    const value = unseen.pop();
    if (typeof value === 'string') chars += value.length;
    if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) continue;
    if (!Array.isArray(value)) for (const key of Object.keys(value)) chars += key.length;
    for (const part of Object.values(value)) {
      chars += valueChars;
      unseen.push(part);
    }
  }
  return chars;
}

/** Gives back the text, or throws if it is one too many. */
export type TextCounter = (text: string) => string;

/**
 * For the values that fill templates, which can repeat a long one many times. Count each before it is joined to
 * others: V8 ends the whole process if a long string does not fit in the heap, even in a thread's.
 */
export function limitTotalChars(maxChars: number, message: string): TextCounter {
  let chars = 0;
  return (text) => {
    if ((chars += text.length) > maxChars) throw new Problem('too_large', message);
    return text;
  };
}

/** About a tenth of a second at worst: a needle of 256 characters in a mebibyte. */
const MAX_COMPARED_CHARS = 256 * MIB;

/** No deadline can stop V8's own string search, and its worst case compares the whole needle at every position. */
export function assertSearchable(text: string, needle: string): void {
  if ((text.length - needle.length) * needle.length > MAX_COMPARED_CHARS)
    throw new Error(`A search for ${needle.length} characters among ${text.length} is too costly`);
}
