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

/**
 * Children are counted in one pass. Counting them for each parent takes quadratic time while Postgres's statistics
 * show no unfinished calls, since it then reads all of a tenant's each time.
 */
function wakeParents(parents: string, children: string): string {
  const unfinished = `coalesce(((
    SELECT jsonb_object_agg(parent_id, count) FROM (
      SELECT parent_id, count(*) FROM calls WHERE ${children} AND finished_at IS NULL GROUP BY parent_id) counts
  ) ->> c.id::text)::int, 0)`;
  return `
UPDATE calls c SET status = 'queued', queued_at = now()
WHERE ${parents} AND finished_at IS NULL AND status = 'running' AND lease_until IS NULL AND NOT cancel_requested
  AND CASE WHEN awaited_children IS NULL THEN ${unfinished} = 0 AND (resume_at IS NULL OR resume_at <= now())
    ELSE ${unfinished} < awaited_children OR resume_at <= now() END
RETURNING tenant_id AS "tenantId", id, lane, tier`;
}

const WAKE_ONE = wakeParents('tenant_id = $1 AND id = $2', 'tenant_id = $1 AND parent_id = $2');
export const WAKE_ALL = wakeParents('true', 'parent_id IS NOT NULL');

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
    return this.database.queryInTenant(tenantId, WAKE_ONE, [tenantId, id]);
  }

  /** Queues every parked parent whose wait is over. */
  async wakeAll(): Promise<QueuedCall[]> {
    return (await this.database.allTenants.pool.query<QueuedCall>(WAKE_ALL)).rows;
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
