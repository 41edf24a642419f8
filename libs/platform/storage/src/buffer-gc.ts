import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { MIB } from '#shared/contracts';

const MINOR_EVERY_BYTES = 2 * MIB;
/** Copies that survive two minor collections are freed only by a major collection, which V8 starts at 64 MiB. */
const MAJOR_AFTER_BYTES = 24 * MIB;
/** A major collection stops every tenant, for longer the larger the heap. Beside such a heap the copies matter little. */
const MAX_MAJOR_HEAP_BYTES = 256 * MIB;
/** After a major collection, the next waits this many times as long as it took. */
const MAJOR_SPACING = 3;

let nextMajorAt = 0;
let uncollectedBytes = 0;
/** The least memory outside the heap since the last major collection. */
let externalFloor = Infinity;
let collect: ((options: { type: 'minor' | 'major' }) => void) | undefined;

/**
 * Call for each chunk that has been streamed. A chunk is copied several times on its way, and V8 lets more than
 * 100 MB of those copies pile up before it frees any. A minor collection takes about a millisecond.
 */
export function freeSpentBuffers(bytes: number): void {
  if ((uncollectedBytes += bytes) < MINOR_EVERY_BYTES) return;
  uncollectedBytes = 0;
  if (!collect) setFlagsFromString('--expose-gc');
  collect ??= runInNewContext('gc') as NonNullable<typeof collect>;
  const { external_memory: external, used_heap_size: heap } = getHeapStatistics();
  const start = performance.now();
  const isMajor =
    external > externalFloor + MAJOR_AFTER_BYTES && heap <= MAX_MAJOR_HEAP_BYTES && start >= nextMajorAt;
  externalFloor = isMajor ? Infinity : Math.min(externalFloor, external);
  collect({ type: isMajor ? 'major' : 'minor' });
  if (!isMajor) return;
  const end = performance.now();
  nextMajorAt = end + (end - start) * MAJOR_SPACING;
}
