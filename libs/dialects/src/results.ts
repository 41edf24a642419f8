import { isFinal, type Call, type RefusedCall } from '#contracts';

/** What a model is told of a call. Whatever has not succeeded is an error, so that it never reads as done. */
export function outcomeOf(call: Call | RefusedCall): { text: string; isError: boolean } {
  if (call.status === 'refused') return { text: call.error.message, isError: true };
  if (!isFinal(call.status)) {
    const state =
      call.status === 'awaiting_approval'
        ? `waiting for a person to approve it at ${call.approval?.url ?? ''}`
        : `still ${call.status}`;
    return {
      text: `Call ${call.id} has no result yet: it is ${state} (do not make it again).`,
      isError: true,
    };
  }
  const cause = call.error && !call.output.includes(call.error.message) && call.error.message;
  const lines = [cause, call.output, call.truncated && '[The result was cut short.]'];
  return { text: lines.filter(Boolean).join('\n'), isError: call.status !== 'succeeded' };
}
