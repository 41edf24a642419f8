/** A row may hold megabytes, so only this many are read at a time. */
const SLICE = 34;

/** Up to `limit` rows. `read` gives the `take` rows that follow `last`, in a fixed order. */
export async function* readInSlices<Row>(
  read: (last: Row | undefined, take: number) => Promise<Row[]>,
  limit = Infinity,
): AsyncGenerator<Row> {
  let last: Row | undefined;
  for (let left = limit; left > 0; left -= SLICE) {
    const rows = await read(last, Math.min(left, SLICE));
    yield* rows;
    last = rows[SLICE - 1];
    if (!last) return;
  }
}
