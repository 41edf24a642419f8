import {
  MAX_LONG_KEYS,
  MAX_PARSED_VALUES,
  measureJson,
  Problem,
  quoteLongIntegers,
  TOO_MANY_LONG_KEYS,
} from '#shared/contracts';
import { OverrunError, runInThread, runPaced, runPacedLast, type JobFor } from '#platform/process';
import { TEXT_KEY, type serializeData } from './large-data.js';

const SERIALIZE_DATA: JobFor<typeof serializeData> = {
  module: 'dist/libs/execution/runtimes/src/incoming-json/large-data.js',
  name: 'serializeData',
  timeoutMs: 30_000,
};

/** A tool's JSON message, made quick to parse and with its long integers kept. See `findSerializedData`. */
export async function prepareMessage(tenantId: string, text: string): Promise<string> {
  const { weight, longKeys } = await runPaced(tenantId, () => measureJson(text));
  if (longKeys > MAX_LONG_KEYS) throw new Problem('too_large', `The tool's reply ${TOO_MANY_LONG_KEYS}.`);
  // The factor stands for the parse that follows.
  if (weight <= MAX_PARSED_VALUES) return runPacedLast(tenantId, () => quoteLongIntegers(text), 10);
  return runInThread(SERIALIZE_DATA, tenantId, { text, textKey: TEXT_KEY }).catch((error: unknown) => {
    if (!(error instanceof OverrunError)) throw error;
    throw new Problem('too_large', `The tool's reply cannot be read. ${error.message}.`);
  });
}
