import { Injectable } from '@nestjs/common';
import { Database } from '#platform/database';
import { Bus, type QueuedCall } from '#platform/redis';
import { Backlog } from '../admission/backlog.js';
import { failure, type CallRow } from '../store/call-row.js';
import { CallWriter, type ClaimedCall, type Ending } from '../store/call-writer.js';
import { CANCELLATIONS } from './leases.js';
import { CANCELLED } from './stop-reasons.js';

/** A parent that waits for its children is `running` with no lease, and so holds no slot and no worker. */
@Injectable()
export class ParentCalls {
  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly backlog: Backlog,
    private readonly writer: CallWriter,
  ) {}

  async park({ tenantId, id, attempt }: ClaimedCall, waitMs?: number): Promise<void> {
    await this.database.pool.query(
      `UPDATE calls SET lease_until = NULL, resume_at = now() + $4 * interval '1 ms'
       WHERE tenant_id = $1 AND id = $2 AND status = 'running' AND attempt = $3`,
      [tenantId, id, attempt, waitMs],
    );
  }

  /** Requeues a waiting parent whose children have all ended. With no `parent`, requeues all such parents. */
  async wake(parent?: { tenantId: string; id: string }): Promise<void> {
    const { rows } = await this.database.pool.query<QueuedCall>(
      `UPDATE calls c SET status = 'queued', queued_at = now()
       WHERE ($1::uuid IS NULL OR (tenant_id = $1 AND id = $2))
         AND finished_at IS NULL AND status = 'running' AND lease_until IS NULL AND NOT cancel_requested
         AND (resume_at IS NULL OR resume_at <= now())
         AND NOT EXISTS (SELECT FROM calls WHERE tenant_id = c.tenant_id AND parent_id = c.id AND finished_at IS NULL)
       RETURNING tenant_id AS "tenantId", id, lane, tier`,
      [parent?.tenantId, parent?.id],
    );
    for (const call of rows) this.backlog.enqueue(call);
  }

  /** Cancels the unfinished children of calls that were stopped. */
  async cancelOrphans(): Promise<void> {
    const { rows } = await this.database.pool.query<Ending['call'] & Pick<CallRow, 'status'>>(
      `UPDATE calls c SET cancel_requested = true
       WHERE finished_at IS NULL AND parent_id IS NOT NULL AND (status <> 'running' OR NOT cancel_requested)
         AND (SELECT status FROM calls WHERE tenant_id = c.tenant_id AND id = c.parent_id) IN ('cancelled', 'timed_out', 'interrupted')
       RETURNING tenant_id AS "tenantId", id, tool, attempt, audited, status`,
    );
    for (const { id, status } of rows) if (status === 'running') this.bus.publish(CANCELLATIONS, id);
    const result = failure(CANCELLED);
    await this.writer.endEach(
      rows
        .filter(({ status }) => status !== 'running')
        .map((call) => ({ call, from: call.status, status: 'cancelled', result, actor: 'sweeper' })),
    );
  }
}
