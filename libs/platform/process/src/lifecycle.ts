import { setTimeout as sleep } from 'node:timers/promises';
import { log } from '#platform/telemetry';

const PHASES = ['intake', 'drain', 'resources', 'stores', 'telemetry'] as const;
type Phase = (typeof PHASES)[number];

/** The one order in which a process stops. Nest's own hooks give no order across modules. */
export class Lifecycle {
  private readonly steps: { phase: Phase; run: () => unknown }[] = [];
  private readonly stopController = new AbortController();
  /** Aborts as soon as the process begins to stop. */
  readonly stopping = this.stopController.signal;

  /** How far stopping has come. */
  phase?: Phase;

  onStop(phase: Phase, run: () => unknown): void {
    this.steps.push({ phase, run });
  }

  /** Runs a periodic job now and after each pause, never overlapping, until the drain is over. */
  every(pauseMs: number, job: string, run: () => Promise<unknown>): void {
    const stop = new AbortController();
    const loop = async (): Promise<void> => {
      while (!stop.signal.aborted) {
        await run().catch((err: unknown) => log.warn({ err, job }, 'periodic job failed'));
        await sleep(pauseMs, undefined, { signal: stop.signal }).catch(() => undefined);
      }
    };
    const running = loop();
    this.onStop('resources', () => {
      stop.abort();
      return running;
    });
  }

  /** Like `every`, with one run at a time for each tenant that has work. A slow or failing tenant delays no other. */
  everyForTenants(
    pauseMs: number,
    job: string,
    listDueTenants: () => Promise<string[]>,
    run: (tenantId: string) => Promise<unknown>,
  ): void {
    const running = new Map<string, Promise<unknown>>();
    this.every(pauseMs, job, async () => {
      for (const tenantId of await listDueTenants()) {
        if (running.has(tenantId) || this.stopping.aborted) continue;
        const work = run(tenantId)
          .catch((err: unknown) => log.warn({ err, job, tenantId }, 'periodic job failed'))
          .finally(() => running.delete(tenantId));
        running.set(tenantId, work);
      }
    });
    this.onStop('drain', () => Promise.all(running.values()));
  }

  async stop(): Promise<void> {
    if (this.stopping.aborted) return;
    this.stopController.abort();
    for (const phase of PHASES) {
      this.phase = phase;
      const steps = this.steps.filter((step) => step.phase === phase);
      for (const outcome of await Promise.allSettled(steps.map(({ run }) => Promise.try(run)))) {
        if (outcome.status === 'rejected') log.warn({ err: outcome.reason, phase }, 'a stop step failed');
      }
    }
  }
}
