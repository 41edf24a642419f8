import { Injectable } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import { digestJson } from '#shared/audit-chain';
import { Catalog } from '#execution/catalog';
import {
  actorName,
  Problem,
  type Call,
  type CallError,
  type Decision,
  type JsonObject,
  type Principal,
  type Review,
} from '#shared/contracts';
import { Database } from '#platform/database';
import { emitEvent } from '#platform/events';
import { Keys } from '#security/identity';
import { Policies, type Verdict } from '#security/policy';
import { toRefusal } from '../admission/admission.js';
import { Backlog } from '../admission/backlog.js';
import { Calls } from '../calls.js';
import { KEY_GONE } from '../execution/stop-reasons.js';
import { failure, type CallRow } from '../store/call-row.js';
import { CallWriter, type Ending } from '../store/call-writer.js';
import { CallUpdates } from '../store/call-updates.js';

const notHeld = (): Problem =>
  new Problem('conflict', 'The call is not waiting for approval: it was decided, ended or has expired.');

/** Patterns are compared as text, which can only err on the narrow side. */
function inBoth(shown?: string[], current?: string[]): string[] | undefined {
  if (!shown || shown.includes('*')) return current ?? shown;
  return !current || current.includes('*') ? shown : shown.filter((host) => current.includes(host));
}

/** Decisions on held calls. Each is a conditional write, so only the first of two concurrent decisions counts. */
@Injectable()
export class Approvals {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly keys: Keys,
    private readonly policies: Policies,
    private readonly calls: Calls,
    private readonly backlog: Backlog,
    private readonly writer: CallWriter,
    private readonly updates: CallUpdates,
  ) {}

  /** Queues the call as the reviewer saw it, or rejects it if its key or the policy no longer allows it. */
  async approve(reviewer: Principal, id: string, { reason }: Review): Promise<Call> {
    const call = await this.held(reviewer, id);
    const verdict = await this.judgeAgain(call);
    if ('code' in verdict) await this.refuse(call, verdict, { actor: actorName(reviewer) });
    else await this.release(call, verdict, actorName(reviewer), reason ?? null);
    return this.calls.get(reviewer, id);
  }

  async reject(reviewer: Principal, id: string, { reason }: Review): Promise<Call> {
    const error = {
      code: 'rejected',
      message: reason ? `A reviewer rejected the call: ${reason}` : 'A reviewer rejected the call.',
    };
    await this.refuse(await this.held(reviewer, id), error, {
      actor: actorName(reviewer),
      review: { reason },
    });
    return this.calls.get(reviewer, id);
  }

  private async held(reviewer: Principal, id: string): Promise<CallRow> {
    const call = await this.calls.read(reviewer, id);
    if (call.status !== 'awaiting_approval' || (call.heldUntil?.getTime() ?? 0) <= Date.now())
      throw notHeld();
    return call;
  }

  private async judgeAgain({
    tenantId,
    keyId,
    tool: name,
    args,
    user,
  }: CallRow): Promise<Verdict | CallError> {
    const principal = await this.keys.current(tenantId, keyId);
    if (!principal) return KEY_GONE;
    const tool = (await this.catalog.forTenant(tenantId)).find(name);
    if (!tool)
      return { code: 'tool_not_found', message: `${name} was disabled or removed while the call waited.` };
    const policyRequest = { principal, tool, args: JSON.parse(args) as JsonObject, user };
    const verdict = await (await this.policies.evaluator(tenantId)).decide(policyRequest);
    return toRefusal(policyRequest, verdict) ?? verdict;
  }

  private async refuse(call: CallRow, error: CallError, by: Pick<Ending, 'actor' | 'review'>): Promise<void> {
    if (
      !(await this.writer.end({
        call,
        from: 'awaiting_approval',
        status: 'rejected',
        result: failure(error),
        ...by,
      }))
    )
      throw notHeld();
  }

  private async release(
    call: CallRow,
    verdict: Verdict,
    actor: string,
    reason: string | null,
  ): Promise<void> {
    const { tenantId, id, keyId, user, tool } = call;
    // The call keeps the rule that held it, and takes any later narrowing of hosts.
    const held = JSON.parse(call.decision) as Decision;
    const decision = JSON.stringify({ ...held, hosts: inBoth(held.hosts, verdict.decision.hosts) });
    await this.database.inTenant(tenantId, async (tx) => {
      const now = new Date();
      const { count } = await tx.call.updateMany({
        where: { tenantId, id, status: 'awaiting_approval' },
        data: {
          status: 'queued',
          queuedAt: now,
          decision,
          decidedBy: actor,
          decidedAt: now,
          decisionReason: reason,
          rehearseAt: null,
        },
      });
      if (count === 0) throw notHeld();
      const details = {
        tool,
        reason,
        argsDigest: digestJson(JSON.parse(call.args)),
        policyVersion: verdict.decision.policyVersion,
      };
      await recordAudit(tx, { tenantId, actor, action: 'call.approved', callId: id, details });
      await emitEvent(tx, {
        tenantId,
        type: 'approval.decided',
        keyId,
        user,
        data: { callId: id, tool, approved: true },
      });
    });
    this.updates.publish([{ id }]);
    this.backlog.enqueue(call);
  }
}
