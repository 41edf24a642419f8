import type { FinalStatus } from '#shared/contracts';

/** Why a call was ended from outside its tool. Used as the `reason` of the call's abort signal. */
export class StopReason extends Error {
  constructor(
    readonly status: FinalStatus,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const CANCELLED = new StopReason('cancelled', 'cancelled', 'The call was cancelled.');
export const WORKER_LOST = new StopReason(
  'interrupted',
  'worker_lost',
  'Its worker was lost mid-way. The effect may or may not have happened.',
);
export const WORKER_STOPPED = new StopReason(
  'interrupted',
  'worker_stopped',
  'Its worker shut down mid-way. The effect may or may not have happened.',
);
export const NO_MEMORY = new StopReason(
  'timed_out',
  'queue_timeout',
  "The call waited too long for its tenant's other calls with large arguments to end.",
);
export const NEVER_STARTED = new StopReason(
  'timed_out',
  'queue_timeout',
  'No worker started the call in time. It did not run.',
);
export const NEVER_DECIDED = new StopReason(
  'timed_out',
  'approval_expired',
  'Nobody decided on the call in time. It did not run.',
);
export const NEVER_RESUMED = new StopReason(
  'interrupted',
  'queue_timeout',
  'No worker took the call up again in time. What it had done by then stands.',
);
export const KEY_GONE_MIDWAY = new StopReason(
  'interrupted',
  'key_revoked',
  'Its key was revoked or expired mid-way. What it had done by then stands.',
);
export const KEY_GONE = new StopReason(
  'rejected',
  'key_revoked',
  'Its key was revoked or expired while it waited. It did not run.',
);

export function timedOut(timeoutMs: number): StopReason {
  return new StopReason('timed_out', 'timeout', `The call was stopped at its timeout of ${timeoutMs} ms.`);
}
