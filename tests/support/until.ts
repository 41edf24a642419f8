import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `probe` gives something truthy, and gives that. A throw counts as "not yet". */
export async function until<Value>(
  probe: () => Value | Promise<Value>,
  timeoutMs = 40_000,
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
