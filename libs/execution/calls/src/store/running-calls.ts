import { Injectable } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import { Config } from '#platform/config';
import { Database } from '#platform/database';
import type { QueuedCall } from '#platform/redis';
import type { ResumeCondition } from '../execution/runtime.js';
import { keyColumns, type CallKey, type CallRow } from './call-row.js';
import type { ClaimedCall, Ending } from './call-writer.js';

interface Renewal {
  id: string;
  cancelRequested: boolean;
  isRenewed: boolean;
}

type Orphan = Ending['call'] & Pick<CallRow, 'status'>;

const wakeParents = (filter: string): string => `
UPDATE calls c SET status = 'queued', queued_at = now()
WHERE ${filter} AND finished_at IS NULL AND status = 'running' AND lease_until IS NULL AND NOT cancel_requested
  AND (
    SELECT CASE WHEN c.awaited_children IS NULL THEN count(*) = 0 AND (c.resume_at IS NULL OR c.resume_at <= now())
      ELSE count(*) < c.awaited_children OR c.resume_at <= now() END
    FROM calls WHERE tenant_id = c.tenant_id AND parent_id = c.id AND finished_at IS NULL)
RETURNING tenant_id AS "tenantId", id, lane, tier`;

const stopOrphans = (filter: string): string => `
UPDATE calls c SET cancel_requested = true, cancelled_by = coalesce(cancelled_by,
  (SELECT cancelled_by FROM calls WHERE tenant_id = c.tenant_id AND id = c.parent_id))
WHERE ${filter} AND finished_at IS NULL AND (status <> 'running' OR NOT cancel_requested)
  AND (SELECT status FROM calls WHERE tenant_id = c.tenant_id AND id = c.parent_id) IN ('cancelled', 'timed_out', 'interrupted', 'failed')
RETURNING tenant_id AS "tenantId", id, tool, attempt, audited, status, redact_version AS "redactVersion"`;

/** The changes to a call between its claim and its end. */
@Injectable()
export class RunningCallStore {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
  ) {}

  /** Undefined if the attempt is no longer running. */
  async readArguments({ tenantId, id, attempt }: ClaimedCall): Promise<string | undefined> {
    const [row] = await this.database.queryInTenant<Pick<CallRow, 'args'>>(
      tenantId,
      `SELECT args FROM calls WHERE tenant_id = $1 AND id = $2 AND attempt = $3 AND status = 'running'`,
      [tenantId, id, attempt],
    );
    return row?.args;
  }

  /** Gives a row for each call whose lease is still held. */
  async renewLeases(calls: ClaimedCall[]): Promise<Renewal[]> {
    // A locked row is skipped this round, or it would delay every lease.
    const { rows } = await this.database.allTenants.heartbeats.query<Renewal>(
      `WITH held AS (
         SELECT tenant_id, id, attempt, cancel_requested FROM calls
         WHERE tenant_id = ANY ($1) AND id = ANY ($2) AND attempt = ($3::int[])[array_position($2, id)]
           AND status = 'running' AND lease_until > now()
       ), free AS (
         SELECT tenant_id, id FROM calls c JOIN held USING (tenant_id, id, attempt)
         WHERE status = 'running' AND lease_until > now() FOR NO KEY UPDATE OF c SKIP LOCKED
       ), renewed AS (
         UPDATE calls c SET lease_until = now() + $4 * interval '1 ms' FROM free
         WHERE c.tenant_id = free.tenant_id AND c.id = free.id RETURNING c.id)
       SELECT id, cancel_requested AS "cancelRequested", id IN (SELECT id FROM renewed) AS "isRenewed" FROM held`,
      [...keyColumns(calls), calls.map(({ attempt }) => attempt), this.config.leaseMs],
    );
    return rows;
  }

  /** Queues the calls whose lease has run out and that may be started again. */
  async requeueRepeatable(): Promise<void> {
    await this.database.allTenants.pool.query(
      `UPDATE calls SET status = 'queued', queued_at = now(), lease_until = NULL
       WHERE finished_at IS NULL AND status = 'running' AND lease_until < now()
         AND attempt < max_attempts AND NOT cancel_requested`,
    );
  }

  /** Gives up a parent's lease. */
  async park(
    { tenantId, id, attempt }: ClaimedCall,
    { waitMs, awaitedChildren }: ResumeCondition,
  ): Promise<void> {
    await this.database.queryInTenant(
      tenantId,
      `UPDATE calls SET lease_until = NULL, resume_at = now() + $4 * interval '1 ms', awaited_children = $5
       WHERE tenant_id = $1 AND id = $2 AND status = 'running' AND attempt = $3`,
      [tenantId, id, attempt, waitMs, awaitedChildren],
    );
  }

  /** Queues a parked parent if its wait is over. */
  wake({ tenantId, id }: CallKey): Promise<QueuedCall[]> {
    return this.database.queryInTenant(tenantId, wakeParents('tenant_id = $1 AND id = $2'), [tenantId, id]);
  }

  /** Queues every parked parent whose wait is over. */
  async wakeAll(): Promise<QueuedCall[]> {
    return (await this.database.allTenants.pool.query<QueuedCall>(wakeParents('true'))).rows;
  }

  /** Returns whether the call was still running. */
  requestStop({ tenantId, id, audited, cancelledBy }: CallRow, actor: string): Promise<boolean> {
    return this.database.inTenant(tenantId, async (tx) => {
      const { count } = await tx.call.updateMany({
        where: { tenantId, id, status: 'running' },
        data: { cancelRequested: true, cancelledBy: cancelledBy ?? actor },
      });
      if (count > 0 && audited)
        await recordAudit(tx, { tenantId, actor, action: 'call.cancel_requested', callId: id });
      return count > 0;
    });
  }

  /** Marks and returns the unfinished children of calls that failed or were stopped: of one such call, or of all. */
  async requestStopOfOrphans(parent?: CallKey): Promise<Orphan[]> {
    if (!parent)
      return (await this.database.allTenants.pool.query<Orphan>(stopOrphans('parent_id IS NOT NULL'))).rows;
    const { tenantId, id } = parent;
    return this.database.queryInTenant(tenantId, stopOrphans('tenant_id = $1 AND parent_id = $2'), [
      tenantId,
      id,
    ]);
  }
}
