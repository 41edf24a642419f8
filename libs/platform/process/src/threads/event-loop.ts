import { setImmediate as nextIteration, setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';

/** The part of the event loop's time that one tenant's costly work may take, and how much of it at once. */
const SHARE = 0.25;
const BURST_MS = 40;
/** Shorter work is ordinary, and is not counted. */
const FREE_MS = 1;
/** More turns than a call takes from parsing its result to storing it. */
const MAX_TURNS_YIELDED = 20;

/** For each tenant, when its use of the event loop so far falls back within its share. */
const paidUntil = new LRUCache<string, number>({ max: 10_000 });

/** How long until the tenant may do costly work on the event loop again. */
export function eventLoopWaitMs(tenantId: string): number {
  return Math.max(0, (paidUntil.get(tenantId) ?? 0) - performance.now() - BURST_MS / SHARE);
}

/** Counts time on the event loop against the tenant's share. */
export function chargeTenant(tenantId: string, ms: number, start = performance.now()): void {
  paidUntil.set(tenantId, Math.max(start, paidUntil.get(tenantId) ?? 0) + ms / SHARE);
}

/** Runs synchronous work and counts its time, times `weight`, against the tenant's share. */
export function runChargedToTenant<Result>(tenantId: string, work: () => Result, weight = 1): Result {
  const start = performance.now();
  try {
    return work();
  } finally {
    const ms = performance.now() - start;
    if (ms > FREE_MS) chargeTenant(tenantId, ms * weight, start);
  }
}

/** For each tenant, the step that was queued last. */
type Queues = Map<string, Promise<unknown>>;
const turns: Queues = new Map();
const parses: Queues = new Map();

async function enqueue<Result>(
  queues: Queues,
  tenantId: string,
  step: () => Promise<Result>,
): Promise<Result> {
  const result = (queues.get(tenantId) ?? Promise.resolve()).then(step);
  const settled = result.catch(() => undefined);
  queues.set(tenantId, settled);
  await settled;
  if (queues.get(tenantId) === settled) queues.delete(tenantId);
  return result;
}

function runInTurn<Result>(tenantId: string, work: () => Result): Promise<Result> {
  return enqueue(turns, tenantId, async () => {
    await nextIteration();
    for (let waitMs; (waitMs = eventLoopWaitMs(tenantId)) > 0;) await sleep(waitMs);
    return work();
  });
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

/**
 * Like `runPaced`, for a step that builds a large value. While the tenant is over its share, its other steps go first,
 * so that earlier values are finished with and do not pile up in the heap.
 */
export async function runPacedLast<Result>(
  tenantId: string,
  work: () => Result,
  weight = 1,
): Promise<Result> {
  if (eventLoopWaitMs(tenantId) === 0) return runChargedToTenant(tenantId, work, weight);
  return enqueue(parses, tenantId, async () => {
    let yielded = 0;
    do await yieldToOtherTenants(tenantId);
    while (turns.has(tenantId) && ++yielded < MAX_TURNS_YIELDED);
    return runChargedToTenant(tenantId, work, weight);
  });
}
