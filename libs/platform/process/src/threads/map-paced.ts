import { runPaced } from './event-loop.js';

const TURN_MS = 10;

/** `runPaced` for each item. Quick items share a turn, since `runPaced` would count none of them alone. */
export async function mapPaced<Item, Result>(
  tenantId: string,
  items: readonly Item[],
  work: (item: Item) => Result,
  weight = 1,
): Promise<Result[]> {
  const results: Result[] = [];
  const takeTurn = (): void => {
    const end = performance.now() + TURN_MS;
    do results.push(work(items[results.length] as Item));
    while (results.length < items.length && performance.now() < end);
  };
  while (results.length < items.length) await runPaced(tenantId, takeTurn, weight);
  return results;
}
