import { TenantLimiter } from '#platform/process';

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
