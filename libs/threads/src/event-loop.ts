import { setImmediate as nextIteration } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';

/** The part of the event loop's time that one tenant's costly work may take, and how much of it at once. */
const SHARE = 0.25;
const BURST_MS = 40;

/** For each tenant, the time by which its share will have paid for its work so far. */
const paidUntil = new LRUCache<string, number>({ max: 10_000 });

/** How long until the tenant may do costly work on the event loop again. */
export function eventLoopWaitMs(tenantId: string): number {
  return Math.max(0, (paidUntil.get(tenantId) ?? 0) - performance.now() - BURST_MS / SHARE);
}

/** Runs synchronous work and counts its time, times `weight`, against the tenant's share. */
export function runMetered<Result>(tenantId: string, work: () => Result, weight = 1): Result {
  const start = performance.now();
  try {
    return work();
  } finally {
    const cost = ((performance.now() - start) * weight) / SHARE;
    paidUntil.set(tenantId, Math.max(start, paidUntil.get(tenantId) ?? 0) + cost);
  }
}

const lastTurns = new Map<string, Promise<void>>();

/** Resolves for one of a tenant's callers in each iteration of the event loop, so that others' I/O runs between them. */
export async function takeTurn(tenantId: string): Promise<void> {
  const turn = (lastTurns.get(tenantId) ?? Promise.resolve()).then(() => nextIteration());
  lastTurns.set(tenantId, turn);
  await turn;
  if (lastTurns.get(tenantId) === turn) lastTurns.delete(tenantId);
}
