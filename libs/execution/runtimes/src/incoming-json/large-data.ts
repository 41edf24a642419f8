import { randomUUID } from 'node:crypto';
import {
  isJsonObject,
  MAX_PARSED_VALUES,
  measureJson,
  asObject,
  Problem,
  quoteLongIntegers,
} from '#shared/contracts';

/** Random, so that no tool's own data is taken for serialized data. A thread has its own, so it is given this one. */
export const TEXT_KEY = randomUUID();

/** A host's or an MCP server's message, with its data replaced by that data's JSON text. For a thread. */
export function serializeData({ text, textKey }: { text: string; textKey: string }): string {
  let message: unknown;
  try {
    message = JSON.parse(quoteLongIntegers(text));
  } catch {
    throw new Problem('upstream_failed', 'The tool answered with something that is not JSON.');
  }
  const host = asObject(message);
  const [holder, key] = isJsonObject(host.result) ? [host.result, 'structuredContent'] : [host, 'data'];
  if (key in holder) holder[key] = { [textKey]: JSON.stringify(holder[key]) };
  const json = JSON.stringify(message);
  if (measureJson(json).weight <= MAX_PARSED_VALUES) return json;
  throw new Problem(
    'too_large',
    `Apart from its data, the tool's reply holds over ${MAX_PARSED_VALUES} values, or too many different keys.`,
  );
}

/** The text that `serializeData` left in place of data, if it did. */
export function findSerializedData(data: unknown): string | undefined {
  const text = asObject(data)[TEXT_KEY];
  return typeof text === 'string' ? text : undefined;
}
