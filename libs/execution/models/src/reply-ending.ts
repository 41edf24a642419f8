import type { FinishReason } from 'ai';
import type { ModelInfo } from '#shared/contracts';
import { findCutReason } from '#shared/dialects';

interface Ending {
  finishReason: FinishReason;
  rawFinishReason: string | undefined;
  toolCalls: unknown[];
}

const CUTS: Partial<Record<FinishReason, string>> = {
  length: 'its length limit',
  'content-filter': "the provider's content filter",
  error: 'an error at the provider',
};

/** With any other reason, the reply is unfinished. Chat Completions has no such list: each server has its own words. */
const FINISHED: Partial<Record<ModelInfo['provider'], string[]>> = {
  'openai-responses': [],
  gemini: ['STOP', 'FINISH_REASON_UNSPECIFIED'],
};

/** These stop between two items, so the calls before them are whole. */
const PAUSES = ['steered', 'pause_turn'];

/** What cut a reply short, if anything did. The SDK reports as `other` or `stop` the reasons that it does not know. */
export function describeCut(
  provider: ModelInfo['provider'],
  { finishReason, rawFinishReason: raw, toolCalls }: Ending,
): string | undefined {
  if (CUTS[finishReason]) return CUTS[finishReason];
  const hasCalls = toolCalls.length > 0;
  if (finishReason === 'tool-calls' && !hasCalls)
    return 'the provider, which announced tool calls and sent none';
  if (!raw) return undefined;
  const isCut = PAUSES.includes(raw)
    ? !hasCalls
    : (findCutReason(raw) ?? FINISHED[provider]?.includes(raw) === false);
  return isCut ? `the provider (${raw.slice(0, 100)})` : undefined;
}
