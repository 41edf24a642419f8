import { TenantLimiter } from '#platform/process';

/** A row may hold megabytes, so only this many are read at a time. */
const BATCH_ROWS = 34;

/** For a request that holds a batch while it makes a page. It has as many places as a tenant has connections. */
export const pageReads = new TenantLimiter({ what: 'requests for lists', perTenant: 4, maxWaiting: 10_000 });

/** Up to `limit` rows. `read` gives the `take` rows that follow `last`, in a fixed order. */
export async function* readInBatches<Row>(
  read: (last: Row | undefined, take: number) => Promise<Row[]>,
  limit = Infinity,
): AsyncGenerator<Row> {
  let last: Row | undefined;
  for (let left = limit; left > 0; left -= BATCH_ROWS) {
    const rows = await read(last, Math.min(left, BATCH_ROWS));
    yield* rows;
    last = rows[BATCH_ROWS - 1];
    if (!last) return;
  }
}
