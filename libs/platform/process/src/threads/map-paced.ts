import { setImmediate as nextIteration } from 'node:timers/promises';
import { runChargedToTenant, runPaced } from './event-loop.js';

const TURN_MS = 10;

async function mapInTurns<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Result,
  runTurn: (turn: () => void) => Promise<void>,
): Promise<Result[]> {
  const results: Result[] = [];
  const takeTurn = (): void => {
    const end = performance.now() + TURN_MS;
    do results.push(work(items[results.length] as Item));
    while (results.length < items.length && performance.now() < end);
  };
  while (results.length < items.length) await runTurn(takeTurn);
  return results;
}

/** `runPaced` for each item. Quick items share a turn, since `runPaced` would count none of them alone. */
export function mapPaced<Item, Result>(
  tenantId: string,
  items: readonly Item[],
  work: (item: Item) => Result,
  weight = 1,
): Promise<Result[]> {
  return mapInTurns(items, work, (turn) => runPaced(tenantId, turn, weight));
}

/** Like `mapPaced`, for a caller that holds a lock. The tenant is charged, but does not wait for its share. */
export function mapCharged<Item, Result>(
  tenantId: string,
  items: readonly Item[],
  work: (item: Item) => Result,
): Promise<Result[]> {
  return mapInTurns(items, work, async (turn) => {
    await nextIteration();
    runChargedToTenant(tenantId, turn);
  });
}

/** Like `mapPaced`, for items that are costly to produce. It ends early when `visit` returns false. */
export async function forEachPaced<Item>(
  tenantId: string,
  items: Iterable<Item>,
  visit: (item: Item) => boolean,
  weight = 1,
): Promise<void> {
  const iterator = items[Symbol.iterator]();
  const takeTurn = (): boolean => {
    const end = performance.now() + TURN_MS;
    do {
      const next = iterator.next();
      if (next.done || !visit(next.value)) return false;
    } while (performance.now() < end);
    return true;
  };
  while (await runPaced(tenantId, takeTurn, weight));
}
