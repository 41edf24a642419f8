import { MAX_RESULT_DEPTH, measureNesting, quoteLongIntegers } from '#contracts';

/** One of: the value, its compact text when the value is too large to hand over, or why it is unusable. */
export type JsonReply = { data: unknown } | { dataJson: string } | { fault: string };

/** Text that is not JSON is its own value, unless it was labelled as JSON and stops half-way. */
export function readJsonReply(input: { text: string; isLabelledJson: boolean; maxChars: number }): JsonReply {
  const { text, isLabelledJson, maxChars } = input;
  const { deepest, unclosed } = measureNesting(text);
  let data: unknown;
  try {
    data = JSON.parse(quoteLongIntegers(text));
  } catch {
    const isCut = isLabelledJson && unclosed > 0 && /^\s*[[{]/.test(text);
    return isCut ? { fault: 'Its JSON stops before the end.' } : { data: text };
  }
  if (deepest >= MAX_RESULT_DEPTH) return { fault: `Its JSON is nested ${deepest} levels deep.` };
  if (text.length <= maxChars) return { data };
  const dataJson = JSON.stringify(data);
  return dataJson.length > maxChars ? { dataJson } : { data };
}
