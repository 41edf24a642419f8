import {
  findInexactNumber,
  INEXACT_NUMBER,
  markRoundedIntegers,
  MAX_LONG_KEYS,
  measureJson,
  replaceLongIntegers,
  TOO_MANY_LONG_KEYS,
  type ModelInfo,
} from '#shared/contracts';

/** The SDK checks and copies each value several times. A value takes a model at least one token to write. */
export const MAX_REPLY_VALUES = 20_000;

/** OpenAI's formats give a call's arguments as JSON inside a string. */
const ARGUMENTS = /("arguments"\s*:\s*)("[^"\\]*(?:\\.[^"\\]*)*")/g;

const LABELLED_NUMBER = /(?<!\\)"<number (-?\d[\d.eE+-]*)>"/;

/** The label survives the SDK's parsing, and keeps the digits for when the model is shown its own call again. */
const labelIfInexact = (digits: string): string =>
  findInexactNumber(Number(markRoundedIntegers(digits))) ? `"<number ${digits}>"` : digits;

/** Why a call from a prepared reply cannot be made, if it held a number that parsing would round. */
export function findNumberFlaw(args: unknown): string | undefined {
  const digits = LABELLED_NUMBER.exec(JSON.stringify(args ?? null))?.[1];
  return digits && `${digits.slice(0, 100)} ${INEXACT_NUMBER}.`;
}

/** A model's reply, before the SDK parses it. Numbers that parsing would round are labelled for `findNumberFlaw`. */
export function prepareReply(json: string, provider: ModelInfo['provider']): string {
  let [values, longKeys] = [0, 0];
  const prepare = (text: string): string => {
    const measures = measureJson(text);
    values += measures.values;
    longKeys += measures.longKeys;
    if (longKeys > MAX_LONG_KEYS) throw new Error(`Its reply ${TOO_MANY_LONG_KEYS}.`);
    if (values > MAX_REPLY_VALUES) throw new Error(`Its reply has more than ${MAX_REPLY_VALUES} values.`);
    return replaceLongIntegers(text, labelIfInexact);
  };
  const prepared = prepare(json);
  // In these formats `arguments` can only be a tool's own parameter.
  if (provider === 'anthropic' || provider === 'gemini') return prepared;
  return prepared.replace(
    ARGUMENTS,
    (_, key: string, text: string) => key + JSON.stringify(prepare(JSON.parse(text) as string)),
  );
}
