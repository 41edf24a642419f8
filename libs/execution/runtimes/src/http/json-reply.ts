import {
  MAX_LONG_KEYS,
  MAX_RESULT_DEPTH,
  measureJson,
  quoteLongIntegers,
  TOO_MANY_LONG_KEYS,
} from '#shared/contracts';

export interface ReplyText {
  text: string;
  isLabelledJson: boolean;
}

/** Undefined for text that is not JSON, unless it was labelled as JSON and stops half-way. */
export function readJsonReply({
  text,
  isLabelledJson,
}: ReplyText): { data: unknown } | { fault: string } | undefined {
  const { deepest, unclosed, longKeys } = measureJson(text);
  if (longKeys > MAX_LONG_KEYS)
    return isLabelledJson ? { fault: `Its JSON ${TOO_MANY_LONG_KEYS}.` } : undefined;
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
