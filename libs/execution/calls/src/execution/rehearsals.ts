import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import { digestJson } from '#shared/audit-chain';
import { Config } from '#platform/config';
import { errorMessage, type Rehearsal } from '#shared/contracts';
import { Database } from '#platform/database';
import { Predictor } from '#execution/models';
import { Bus, type Topic } from '#platform/redis';
import { Lifecycle } from '#platform/process';
import { log } from '#platform/telemetry';
import type { CallRow } from '../store/call-row.js';
import type { CallKey } from '../store/call-writer.js';
import { CallUpdates } from '../store/call-updates.js';
import { CallContexts } from './call-context.js';
import { mergeAssessment } from './dry-run.js';
import { Runtimes } from './runtimes.js';

export const REHEARSAL_DUE: Topic<null> = { name: 'rehearsal-due' };

const POLL_MS = 1000;
const CONCURRENCY = 2;

/** Rehearses and predicts held calls for their reviewers, one call per tenant at a time. */
@Injectable()
export class Rehearsals implements OnApplicationBootstrap {
  private readonly running = new Map<string, Promise<void>>();
  private taking = Promise.resolve();

  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly contexts: CallContexts,
    private readonly runtimes: Runtimes,
    private readonly predictor: Predictor,
    private readonly updates: CallUpdates,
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
    const { rows } = await this.database.pool.query<CallKey>(
      `UPDATE calls SET rehearse_at = now() + (timeout_ms + $3) * interval '1 ms'
       WHERE (tenant_id, id) = (
         SELECT tenant_id, id FROM calls
         WHERE finished_at IS NULL AND rehearse_at <= now() AND tier = ANY ($1) AND lane = ANY ($4) AND tenant_id <> ALL ($2)
         ORDER BY rehearse_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
       RETURNING tenant_id AS "tenantId", id`,
      [this.config.workerTiers, [...this.running.keys()], this.config.leaseMs, this.config.workerLanes],
    );
    for (const key of rows) {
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
    const context = await this.contexts.open({ ...call, dryRun: true }, signal, () => undefined);
    const [rehearsal, prediction] = await Promise.all([
      this.runtimes.forBinding(context.tool.binding).rehearse?.(context).catch(failedRehearsal),
      this.predictor.predict(call, signal),
    ]);
    const assessed = mergeAssessment(call.risk, { rehearsal, prediction });
    // This worker is shutting down. Another worker takes the rehearsal when the lease runs out.
    if (this.lifecycle.stopping.aborted) return;
    await this.database.inTenant(tenantId, async (tx) => {
      const risk = assessed ? JSON.stringify(assessed) : call.risk;
      await tx.call.updateMany({
        where: { tenantId, id, status: 'awaiting_approval' },
        data: { risk, rehearseAt: null },
      });
      if (!rehearsal) return;
      const details = { tool: call.tool, rehearsalDigest: digestJson(rehearsal) };
      await recordAudit(tx, { tenantId, actor: 'worker', action: 'call.rehearsed', callId: id, details });
    });
    this.updates.publish([{ id }]);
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
