import { TenantLimiter } from '#platform/process';
import { MAX_PAGE_BYTES, measureChars, toPage, type Page } from '#shared/contracts';

/** A row may hold megabytes, so only this many are read at a time. */
const BATCH_ROWS = 34;

/** For a request that holds a batch while it makes a page. It has as many places as a tenant has connections. */
export const pageReads = new TenantLimiter({ what: 'requests for lists', perTenant: 4, maxWaiting: 10_000 });

/** Gives the `take` rows that follow `last`, in a fixed order. */
type ReadNext<Row> = (last: Row | undefined, take: number) => Promise<Row[]>;

/** Up to `limit` rows, in lists of at most `size`. */
export async function* readBatches<Row>(
  read: ReadNext<Row>,
  size: number,
  limit = Infinity,
): AsyncGenerator<Row[]> {
  let last: Row | undefined;
  for (let left = limit; left > 0; left -= size) {
    const rows = await read(last, Math.min(left, size));
    yield rows;
    last = rows[size - 1];
    if (!last) return;
  }
}

/** Up to `limit` large rows, one by one. */
export async function* readInBatches<Row>(read: ReadNext<Row>, limit = Infinity): AsyncGenerator<Row> {
  for await (const rows of readBatches(read, BATCH_ROWS, limit)) yield* rows;
}

/** A page of rows that are read in the order of their ids. A page of large items ends early. */
export function readPageById<Row, Item extends { id: string }>(
  tenantId: string,
  read: ReadNext<Row>,
  limit: number,
  toItem: (row: Row) => Item,
): Promise<Page<Item>> {
  return pageReads.run(tenantId, async () => {
    const items: Item[] = [];
    let chars = 0;
    for await (const row of readInBatches(read, limit + 1)) {
      const item = toItem(row);
      items.push(item);
      if (chars > MAX_PAGE_BYTES) return toPage(items, items.length - 1, ({ id }) => id);
      chars += measureChars(item);
    }
    return toPage(items, limit, ({ id }) => id);
  });
}
