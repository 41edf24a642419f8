import type { WrittenCall } from './dialect.js';

/** The reasons and statuses with which providers end a reply that the model had not finished. */
const CUT_REASONS = [
  // Chat Completions, with what vLLM, Mistral and DeepSeek add
  ...[
    'length',
    'content_filter',
    'error',
    'abort',
    'aborted',
    'model_length',
    'insufficient_system_resource',
  ],
  // Responses
  ...['incomplete', 'failed', 'cancelled', 'queued', 'in_progress'],
  // Anthropic
  ...['max_tokens', 'model_context_window_exceeded', 'refusal'],
  // Gemini
  ...['MAX_TOKENS', 'CONTINUATION', 'SAFETY', 'RECITATION', 'BLOCKLIST', 'PROHIBITED_CONTENT', 'SPII'],
  ...['IMAGE_SAFETY', 'IMAGE_PROHIBITED_CONTENT', 'IMAGE_RECITATION', 'IMAGE_OTHER', 'LANGUAGE', 'OTHER'],
  ...['MALFORMED_FUNCTION_CALL', 'MALFORMED_RESPONSE', 'UNEXPECTED_TOOL_CALL', 'TOO_MANY_TOOL_CALLS'],
  'MISSING_THOUGHT_SIGNATURE',
];

export const findCutReason = (reason: unknown): string | undefined =>
  CUT_REASONS.find((known) => known === reason);

/**
 * Gives the last call a flaw if the reply was cut short, since arguments that were cut can
 * still be well formed. Give no `reason` if something follows that call in the reply.
 */
export function refuseCutCall(calls: WrittenCall[], reason: unknown): WrittenCall[] {
  const last = calls.at(-1);
  const cutBy = findCutReason(reason);
  if (!last || !cutBy) return calls;
  const flaw = `The reply was cut short (${cutBy}), so this call may be incomplete. It was not made.`;
  return calls.with(-1, { ...last, flaw });
}
