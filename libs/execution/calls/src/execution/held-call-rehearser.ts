import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { z } from 'zod';
import { errorMessage, type Rehearsal } from '#shared/contracts';
import { Database } from '#platform/database';
import { ConsequencePredictor } from '#execution/models';
import { Bus, type Topic } from '#platform/redis';
import { Lifecycle } from '#platform/process';
import { log } from '#platform/telemetry';
import type { CallKey, CallRow } from '../store/call-row.js';
import { CallContexts } from './call-context.js';
import { mergeAssessment } from './dry-run.js';
import { Runtimes } from './runtimes.js';
import { HeldCallStore } from '../store/held-calls.js';

export const REHEARSAL_DUE: Topic<null> = { name: 'rehearsal-due', schema: z.null() };

const POLL_MS = 1000;
const CONCURRENCY = 2;

/** Rehearses and predicts held calls for their reviewers, one call per tenant at a time. */
@Injectable()
export class HeldCallRehearser implements OnApplicationBootstrap {
  private readonly running = new Map<string, Promise<void>>();
  private taking = Promise.resolve();

  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly contexts: CallContexts,
    private readonly runtimes: Runtimes,
    private readonly predictor: ConsequencePredictor,
    private readonly held: HeldCallStore,
  ) {}

  onApplicationBootstrap(): void {
    this.bus.subscribe(REHEARSAL_DUE, () => void this.wake());
    this.lifecycle.every(POLL_MS, 'rehearse held calls', () => this.wake());
    this.lifecycle.onStop('drain', () => Promise.all(this.running.values()));
  }

  private wake(): Promise<void> {
    this.taking = this.taking
      .then(() => this.take())
      .catch((err: unknown) => log.warn({ err }, 'no rehearsal taken'));
    return this.taking;
  }

  private async take(): Promise<void> {
    if (this.running.size >= CONCURRENCY || this.lifecycle.stopping.aborted) return;
    for (const key of await this.held.takeRehearsal([...this.running.keys()])) {
      const work = this.rehearse(key)
        .catch((err: unknown) => log.warn({ err, callId: key.id }, 'rehearsal not recorded'))
        .then(() => {
          this.running.delete(key.tenantId);
          void this.wake();
        });
      this.running.set(key.tenantId, work);
    }
  }

  private async rehearse({ tenantId, id }: CallKey): Promise<void> {
    const call = (await this.database.inTenant(tenantId, (tx) =>
      tx.call.findFirstOrThrow({ where: { tenantId, id } }),
    )) as CallRow;
    const signal = AbortSignal.any([AbortSignal.timeout(call.timeoutMs), this.lifecycle.stopping]);
    const controls = {
      signal,
      restartClock: () => undefined,
      releaseSlot: () => undefined,
      reserveMemory: () => Promise.resolve(),
    };
    const context = await this.contexts.open({ ...call, dryRun: true }, controls);
    const [rehearsal, prediction] = await Promise.all([
      this.runtimes.forBinding(context.tool.binding).rehearse?.(context).catch(failedRehearsal),
      this.predictor.predict(call, signal),
    ]);
    const assessed = mergeAssessment(call.risk, { rehearsal, prediction });
    // This worker is shutting down. Another worker takes the rehearsal when the lease runs out.
    if (this.lifecycle.stopping.aborted) return;
    await this.held.recordAssessment(call, assessed, rehearsal);
  }
}

function failedRehearsal(error: unknown): Rehearsal {
  const incomplete = `The rehearsal failed: ${errorMessage(error)}`;
  return {
    created: [],
    modified: [],
    deleted: [],
    hosts: [],
    exitCode: null,
    incomplete,
    at: new Date().toISOString(),
  };
}
