import { MAX_RESULT_DEPTH, measureNesting, quoteLongIntegers } from '#shared/contracts';

export interface ReplyText {
  text: string;
  isLabelledJson: boolean;
}

/** Undefined for text that is not JSON, unless it was labelled as JSON and stops half-way. */
export function readJsonReply({
  text,
  isLabelledJson,
}: ReplyText): { data: unknown } | { fault: string } | undefined {
  const { deepest, unclosed } = measureNesting(text);
  let data: unknown;
  try {
    data = JSON.parse(quoteLongIntegers(text));
  } catch {
    const isCut = isLabelledJson && unclosed > 0 && /^\s*[[{]/.test(text);
    return isCut ? { fault: 'Its JSON stops before the end.' } : undefined;
  }
  return deepest < MAX_RESULT_DEPTH ? { data } : { fault: `Its JSON is nested ${deepest} levels deep.` };
}

/** The same for a thread, which hands the value back as compact text. */
export function compactJsonReply(input: ReplyText): { dataJson: string } | { fault: string } | undefined {
  const reply = readJsonReply(input);
  return reply && 'data' in reply ? { dataJson: JSON.stringify(reply.data) } : reply;
}
