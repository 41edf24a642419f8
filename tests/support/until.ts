import { setTimeout as sleep } from 'node:timers/promises';
import { isOnCluster } from './cluster.js';

/** On a cluster, a wait may include a pod's start, which a busy node can stretch to a minute. */
export const WAIT_MS = isOnCluster ? 150_000 : 40_000;

/** Polls until `probe` gives something truthy, and gives that. A throw counts as "not yet". */
export async function until<Value>(
  probe: () => Value | Promise<Value>,
  timeoutMs = WAIT_MS,
): Promise<NonNullable<Value>> {
  const deadline = Date.now() + timeoutMs;
  for (let cause: unknown; ; await sleep(50)) {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Still waiting for ${probe}`, { cause });
  }
}
