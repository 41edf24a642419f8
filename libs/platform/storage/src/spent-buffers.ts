import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { MIB } from '#shared/contracts';

const COLLECT_EVERY_BYTES = 2 * MIB;

let uncollectedBytes = 0;
let collect: ((options: { type: 'minor' }) => void) | undefined;

/**
 * Call it for each chunk that has been streamed. A chunk is copied several times on its way, and V8 lets more than
 * 100 MB of those copies pile up before it frees any. A collection of young objects alone takes about a millisecond.
 */
export function freeSpentBuffers(bytes: number): void {
  if ((uncollectedBytes += bytes) < COLLECT_EVERY_BYTES) return;
  uncollectedBytes = 0;
  if (!collect) setFlagsFromString('--expose-gc');
  collect ??= runInNewContext('gc') as NonNullable<typeof collect>;
  collect({ type: 'minor' });
}
