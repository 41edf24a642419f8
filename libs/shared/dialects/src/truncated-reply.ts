import type { WrittenCall } from './dialect.js';

/**
 * Gives the last call a flaw if the reply stopped for one of `cutReasons`, since arguments that were cut can
 * still be well formed. Give no `reason` if something follows that call in the reply.
 */
export function refuseCutCall(calls: WrittenCall[], reason: unknown, cutReasons: string[]): WrittenCall[] {
  const last = calls.at(-1);
  const cutBy = cutReasons.find((known) => known === reason);
  if (!last || !cutBy) return calls;
  const flaw = `The reply was cut short (${cutBy}), so this call may be incomplete. It was not made.`;
  return calls.with(-1, { ...last, flaw });
}
