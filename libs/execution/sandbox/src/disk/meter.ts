import { z } from 'zod';
import { Problem } from '#shared/contracts';
import type { Channel } from '../channel.js';

/** Longer than a walk of the most files that a workspace can hold. */
const ANSWER_MS = 60_000;

const readingSchema = z.object({
  bytes: z.int().min(0),
  /** The part of `bytes` in files that have no name and last only as long as the sandbox. */
  unlinkedBytes: z.int().min(0),
  /** `bytes` includes what the whole file system lost, since a program may be hiding files. */
  isEstimate: z.boolean(),
  /** Some paths are too long to name. */
  isTooDeep: z.boolean(),
  /** The workspace was walked just now, and no program is left that could write. */
  isFinal: z.boolean(),
});
export type Reading = z.infer<typeof readingSchema>;

/** The worker's end of `infra/sandbox/skillyard_meter`, which measures a sandbox's workspace. */
export class Meter {
  /** Called when the meter has killed the sandbox's programs for passing the ceiling. */
  onFull?: (reading: Reading) => void;
  /** Called when the meter has killed the programs for running on while it had them paused. */
  onUnstoppable?: () => void;
  /** Called with a new reading that was taken between uses, since frozen programs can wake themselves. */
  onIdleReading?: (reading: Reading) => void;
  /** Whether nothing can have been written since the last reading. */
  isSettled = true;
  /** Taken after the sandbox's resident program had its last chance to write. */
  finalReading?: Reading;
  private hasKilled = false;

  constructor(private readonly channel: Channel) {
    const afterKill = (report?: () => void): void => {
      this.hasKilled = true;
      this.isSettled = false;
      report?.();
    };
    channel.on('full', readingSchema, (reading) => afterKill(() => this.onFull?.(reading)));
    channel.on('unstoppable', z.unknown(), () => afterKill(this.onUnstoppable));
    channel.on('measured_idle', readingSchema, (reading) => this.onIdleReading?.(reading));
  }

  /** Starts to watch, with the larger of the limit and the present size as the ceiling. */
  begin(limit: number): Promise<Reading> {
    this.isSettled = false;
    return this.read('begin', { limit });
  }

  /** Moves the ceiling, and gives the latest reading. */
  watch(ceiling: number): Promise<Reading> {
    return this.read('watch', { ceiling });
  }

  /** Like `watch`, between uses. It does nothing once the next use has begun. */
  watchIdle(ceiling: number): Promise<Reading> {
    return this.read('watch_idle', { ceiling });
  }

  async endUse(): Promise<Reading> {
    const reading = await this.read('end', {});
    this.isSettled = reading.isFinal && !this.hasKilled;
    return reading;
  }

  async takeFinalReading(): Promise<void> {
    if (!this.isSettled) this.finalReading = await this.endUse();
  }

  private async read(method: string, params: object): Promise<Reading> {
    const timer = setTimeout(
      () =>
        void this.channel.close(
          new Problem('sandbox_failed', 'The workspace could not be measured in time.'),
        ),
      ANSWER_MS,
    );
    try {
      return await this.channel.request(method, params, readingSchema);
    } finally {
      clearTimeout(timer);
    }
  }
}
