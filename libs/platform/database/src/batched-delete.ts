const FIRST_SIZE = 8;
const MAX_SIZE = 4096;
const TARGET_MS = 100;

/**
 * Repeats a deletion until a batch comes back short. Rows differ in size, so each batch is sized by the
 * duration of the previous batch: an open transaction delays events.
 */
export async function deleteInBatches(
  deleteUpTo: (limit: number) => Promise<number>,
  signal?: AbortSignal,
): Promise<void> {
  for (let limit = FIRST_SIZE; !signal?.aborted;) {
    const start = performance.now();
    if ((await deleteUpTo(limit)) < limit) return;
    limit = performance.now() - start < TARGET_MS ? Math.min(2 * limit, MAX_SIZE) : Math.ceil(limit / 4);
  }
}
