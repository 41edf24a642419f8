import { Injectable } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import { digestJson } from '#shared/audit-chain';
import { Config } from '#platform/config';
import { opaqueObject, parseStored, type Decision, type Rehearsal, type Risk } from '#shared/contracts';
import { Database } from '#platform/database';
import { emitEvent } from '#platform/events';
import type { CallRow } from './call-row.js';
import { CallUpdates } from './call-updates.js';
import type { CallKey } from './call-writer.js';

interface Approval {
  actor: string;
  reason: string | null;
  /** The decision that the call runs under. */
  decision: Decision;
  /** The policy that was in force at the approval. */
  policyVersion: number;
}

/** The changes to a call that awaits approval, other than its end. */
@Injectable()
export class HeldCallStore {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly updates: CallUpdates,
  ) {}

  /** Leases at most one rehearsal that is due and that this worker can run. */
  async takeRehearsal(exceptTenants: string[]): Promise<CallKey[]> {
    const { workerTiers, leaseMs, workerLanes } = this.config;
    const { rows } = await this.database.allTenants.pool.query<CallKey>(
      `UPDATE calls SET rehearse_at = now() + (timeout_ms + $3) * interval '1 ms'
       WHERE (tenant_id, id) = (
         SELECT tenant_id, id FROM calls
         WHERE finished_at IS NULL AND rehearse_at <= now() AND tier = ANY ($1) AND lane = ANY ($4) AND tenant_id <> ALL ($2)
         ORDER BY rehearse_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
       RETURNING tenant_id AS "tenantId", id`,
      [workerTiers, exceptTenants, leaseMs, workerLanes],
    );
    return rows;
  }

  /** Ends the rehearsal's lease. With no `assessed`, the call keeps its risk. */
  async recordAssessment(call: CallRow, assessed?: Risk, rehearsal?: Rehearsal): Promise<void> {
    const { tenantId, id, tool } = call;
    await this.database.inTenant(tenantId, async (tx) => {
      await tx.call.updateMany({
        where: { tenantId, id, status: 'awaiting_approval' },
        data: { risk: assessed ? JSON.stringify(assessed) : call.risk, rehearseAt: null },
      });
      if (!rehearsal) return;
      const details = { tool, rehearsalDigest: digestJson(rehearsal) };
      await recordAudit(tx, { tenantId, actor: 'worker', action: 'call.rehearsed', callId: id, details });
    });
    this.updates.publish([{ id }]);
  }

  /** Queues an approved call. Returns whether the call was still held. */
  async release(call: CallRow, { actor, reason, decision, policyVersion }: Approval): Promise<boolean> {
    const { tenantId, id, keyId, user, tool } = call;
    const isReleased = await this.database.inTenant(tenantId, async (tx) => {
      const now = new Date();
      const { count } = await tx.call.updateMany({
        where: { tenantId, id, status: 'awaiting_approval' },
        data: {
          status: 'queued',
          queuedAt: now,
          decision: JSON.stringify(decision),
          decidedBy: actor,
          decidedAt: now,
          decisionReason: reason,
          rehearseAt: null,
        },
      });
      if (count === 0) return false;
      const details = {
        tool,
        reason,
        argsDigest: digestJson(parseStored(opaqueObject, call.args)),
        policyVersion,
      };
      await recordAudit(tx, { tenantId, actor, action: 'call.approved', callId: id, details });
      await emitEvent(tx, {
        tenantId,
        type: 'approval.decided',
        keyId,
        user,
        data: { callId: id, tool, approved: true },
      });
      return true;
    });
    if (isReleased) this.updates.publish([{ id }]);
    return isReleased;
  }
}
