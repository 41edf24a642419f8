import { runPaced } from './event-loop.js';

const SLICE_MS = 5;

/** For many small steps, each too short for `runPaced` to count: runs them in paced slices of a few milliseconds. */
export async function mapPaced<Item, Result>(
  tenantId: string,
  items: readonly Item[],
  map: (item: Item) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  while (results.length < items.length) {
    await runPaced(tenantId, () => {
      const end = performance.now() + SLICE_MS;
      do results.push(map(items[results.length] as Item));
      while (results.length < items.length && performance.now() < end);
    });
  }
  return results;
}
