const VALUE_CHARS = 8;

/**
 * Whether a value would be over about this many characters as JSON. A part that is held once but used many times
 * counts each time, as it does in a copy. Bytes do not count. Stops at the limit.
 */
export function isLargerThan(root: unknown, maxChars: number): boolean {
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
  return chars > maxChars;
}
