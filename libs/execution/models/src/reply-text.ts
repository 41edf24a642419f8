import { hasTooManyValues, MAX_PARSED_VALUES, quoteLongIntegers, type ModelInfo } from '#shared/contracts';

/** OpenAI's formats give a call's arguments as JSON inside a string. */
const ARGUMENTS = /(?<="arguments" ?: ?)"[^"\\]*(?:\\.[^"\\]*)*"/g;

function assertParsable(json: string): string {
  if (hasTooManyValues(json)) throw new Error(`Its reply has more than ${MAX_PARSED_VALUES} values.`);
  return json;
}

/** A model's reply, before the SDK parses it. Long integers become strings, since parsing would round them. */
export function prepareReply(json: string, provider: ModelInfo['provider']): string {
  const prepared = quoteLongIntegers(assertParsable(json));
  // In these formats `arguments` can only be a tool's own parameter.
  if (provider === 'anthropic' || provider === 'gemini') return prepared;
  return prepared.replace(ARGUMENTS, (text) =>
    JSON.stringify(quoteLongIntegers(assertParsable(JSON.parse(text) as string))),
  );
}
