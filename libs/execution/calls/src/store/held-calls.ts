import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { recordAudit } from '#security/audit';
import { rereadRights } from '#security/identity';
import { Redactors } from '#security/policy';
import { digestJson } from '#shared/audit-chain';
import { Config } from '#platform/config';
import {
  actorName,
  opaqueObject,
  parseStored,
  type Decision,
  type JsonObject,
  type Principal,
  type Rehearsal,
  type Risk,
} from '#shared/contracts';
import { Database } from '#platform/database';
import { emitEvent } from '#platform/events';
import type { CallKey, CallRow } from './call-row.js';
import { CallUpdates } from './call-updates.js';

interface Approval {
  reviewer: Principal;
  reason: string | null;
  /** The decision that the call runs under. */
  decision: Decision;
  /** The policy that was in force at the approval. */
  policyVersion: number;
  /** With named approvers: how many more are needed after this approval. */
  remaining?: number;
}

const approvalsSchema = z.array(
  z.object({ keyId: z.string(), reason: z.string().nullable(), at: z.string() }),
);

/** The approvals of named approvers, oldest first. */
export function readApprovals({ approvals }: CallRow): z.infer<typeof approvalsSchema> {
  return approvals ? parseStored(approvalsSchema, approvals) : [];
}

/** The changes to a call that awaits approval, other than its end. */
@Injectable()
export class HeldCallStore {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly updates: CallUpdates,
    private readonly redactors: Redactors,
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
    const rehearsalDigest = rehearsal && (await this.redactors.toStoredDigest(call, digestJson(rehearsal)));
    await this.database.inTenant(tenantId, async (tx) => {
      await tx.call.updateMany({
        where: { tenantId, id, status: 'awaiting_approval' },
        data: { risk: assessed ? JSON.stringify(assessed) : call.risk, rehearseAt: null },
      });
      if (!rehearsal) return;
      const details = { tool, rehearsalDigest };
      await recordAudit(tx, { tenantId, actor: 'worker', action: 'call.rehearsed', callId: id, details });
    });
    this.updates.publish([{ id }]);
  }

  /** Stores an approval, and queues the call if none remains. False if the call was decided on since it was read. */
  async approve(
    call: CallRow,
    { reviewer, reason, decision, policyVersion, remaining }: Approval,
  ): Promise<boolean> {
    const { tenantId, id, keyId, user, tool } = call;
    const [actor, now] = [actorName(reviewer), new Date()];
    const approvals = [...readApprovals(call), { keyId: reviewer.keyId, reason, at: now.toISOString() }];
    const release = {
      status: 'queued',
      queuedAt: now,
      decidedBy: actor,
      decidedAt: now,
      decisionReason: reason,
      rehearseAt: null,
    };
    const details = { tool, ...(await this.describeApproval(call, reason)), policyVersion, remaining };
    const isStored = await this.database.inTenant(tenantId, async (tx) => {
      const { count } = await tx.call.updateMany({
        where: { tenantId, id, status: 'awaiting_approval', approvals: call.approvals },
        data: {
          decision: JSON.stringify(decision),
          approvals: remaining === undefined ? null : JSON.stringify(approvals),
          ...(!remaining && release),
        },
      });
      if (count === 0) return false;
      // After the update, which may have waited for the row. A refusal rolls it back.
      await rereadRights(tx, reviewer, ['reviewer', 'admin']);
      await recordAudit(tx, { tenantId, actor, action: 'call.approved', callId: id, details });
      const data = { callId: id, tool, approved: true };
      if (!remaining) await emitEvent(tx, { tenantId, type: 'approval.decided', keyId, user, data });
      return true;
    });
    if (isStored) this.updates.publish([{ id }]);
    return isStored;
  }

  /** For the audit entry, which is never rewritten and so is masked from the start. */
  private async describeApproval(call: CallRow, reason: string | null): Promise<JsonObject> {
    const args = parseStored(opaqueObject, call.args);
    const argsDigest = await this.redactors.toStoredDigest(call, digestJson(args));
    const redactor = await this.redactors.find(call);
    if (!redactor) return { reason, argsDigest };
    return {
      ...(await redactor.maskBeforeStoring({ reason }, await redactor.findValues(() => ({ args })))),
      argsDigest,
    };
  }
}
