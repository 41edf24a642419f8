import { setImmediate as nextIteration, setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';

/** The part of the event loop's time that one tenant's costly work may take, and how much of it at once. */
const SHARE = 0.25;
const BURST_MS = 40;
/** Shorter work is ordinary, and is not counted. */
const FREE_MS = 1;

/** For each tenant, when its use of the event loop so far falls back within its share. */
const paidUntil = new LRUCache<string, number>({ max: 10_000 });

/** How long until the tenant may do costly work on the event loop again. */
export function eventLoopWaitMs(tenantId: string): number {
  return Math.max(0, (paidUntil.get(tenantId) ?? 0) - performance.now() - BURST_MS / SHARE);
}

/** Runs synchronous work and counts its time, times `weight`, against the tenant's share. */
export function runChargedToTenant<Result>(tenantId: string, work: () => Result, weight = 1): Result {
  const start = performance.now();
  try {
    return work();
  } finally {
    const ms = performance.now() - start;
    if (ms > FREE_MS)
      paidUntil.set(tenantId, Math.max(start, paidUntil.get(tenantId) ?? 0) + (ms * weight) / SHARE);
  }
}

const lastTurns = new Map<string, Promise<unknown>>();

async function runInTurn<Result>(tenantId: string, work: () => Result): Promise<Result> {
  const turn = (lastTurns.get(tenantId) ?? Promise.resolve()).then(async () => {
    await nextIteration();
    for (let waitMs; (waitMs = eventLoopWaitMs(tenantId)) > 0;) await sleep(waitMs);
    return work();
  });
  const settled = turn.catch(() => undefined);
  lastTurns.set(tenantId, settled);
  await settled;
  if (lastTurns.get(tenantId) === settled) lastTurns.delete(tenantId);
  return turn;
}

/**
 * Resolves for a single caller per tenant in each iteration of the event loop, so that other tenants' I/O
 * runs in between.
 */
export function yieldToOtherTenants(tenantId: string): Promise<void> {
  return runInTurn(tenantId, () => undefined);
}

/**
 * For work that is linear in a tenant's value, such as parsing or hashing. Runs at once while the tenant is
 * within its share of the event loop, and otherwise waits until the tenant is within its share again.
 */
export async function runPaced<Result>(tenantId: string, work: () => Result, weight = 1): Promise<Result> {
  const metered = (): Result => runChargedToTenant(tenantId, work, weight);
  return eventLoopWaitMs(tenantId) === 0 ? metered() : runInTurn(tenantId, metered);
}
