import { Injectable } from '@nestjs/common';
import { Catalog } from '#execution/catalog';
import {
  actorName,
  decisionSchema,
  toPeopleDetails,
  opaqueObject,
  parseStored,
  Problem,
  type ApprovalRule,
  type Call,
  type CallError,
  type Principal,
  type Review,
} from '#shared/contracts';
import { Keys } from '#security/identity';
import { intersectCallPermissions, Policies, type PolicyEvaluation } from '#security/policy';
import { toRefusal } from '../admission/admission.js';
import { Backlog } from '../admission/backlog.js';
import { Calls } from '../calls.js';
import { KEY_GONE } from '../execution/stop-reasons.js';
import { failure, type CallRow } from '../store/call-row.js';
import { CallWriter, type Ending } from '../store/call-writer.js';
import { HeldCallStore } from '../store/held-calls.js';
import { Approvers, listApprovalRules } from './approvers.js';

const notAwaitingApproval = (): Problem =>
  new Problem('conflict', 'The call is not waiting for approval: it was decided, ended or has expired.');

/** Decisions on held calls. Each is a conditional write, so of concurrent decisions only one ends the wait. */
@Injectable()
export class Approvals {
  constructor(
    private readonly catalog: Catalog,
    private readonly keys: Keys,
    private readonly policies: Policies,
    private readonly calls: Calls,
    private readonly approvers: Approvers,
    private readonly backlog: Backlog,
    private readonly writer: CallWriter,
    private readonly store: HeldCallStore,
  ) {}

  /**
   * Adds an approval. The last that the call needs queues it as the reviewers saw it, or rejects it if its key or
   * the policy no longer allows it.
   */
  async approve(reviewer: Principal, id: string, review: Review): Promise<Call> {
    // Another approver may write between the read and the write, and then this approval is counted again.
    while (!(await this.tryApproving(reviewer, await this.held(reviewer, id), review)));
    return this.calls.get(reviewer, id);
  }

  async reject(reviewer: Principal, id: string, { reason }: Review): Promise<Call> {
    const call = await this.held(reviewer, id);
    const rules = listApprovalRules(parseStored(decisionSchema, call.decision));
    if (rules.length > 0) {
      const [tally, party] = await this.approvers.tally(call, rules, reviewer);
      const refusal = tally.refuseDecision(party);
      if (refusal) throw refusal;
    }
    const error = {
      code: 'rejected',
      message: reason ? `A reviewer rejected the call: ${reason}` : 'A reviewer rejected the call.',
    };
    // A call's end shares its commit with others', and so does not pass the check in `recordAudit`.
    await this.keys.getCurrent(reviewer.tenantId, reviewer.keyId);
    await this.refuse(call, error, {
      actor: actorName(reviewer),
      review: { reason },
      auditDetails: toPeopleDetails(reviewer),
    });
    return this.calls.get(reviewer, id);
  }

  private async tryApproving(reviewer: Principal, call: CallRow, { reason }: Review): Promise<boolean> {
    const evaluation = await this.reevaluatePolicy(call);
    const held = parseStored(decisionSchema, call.decision);
    // A policy that was changed meanwhile can add to what the call needs, and takes nothing away.
    const rules = [held, ...('code' in evaluation ? [] : [evaluation.decision])].flatMap(listApprovalRules);
    const progress = await this.addApprover(reviewer, call, rules);
    if ('code' in evaluation) {
      // The reviewer said yes, so the audit must not name the reviewer as the one who refused.
      await this.refuse(call, evaluation, {
        actor: 'gateway',
        auditNotes: { reason, cause: evaluation.message },
        auditDetails: { approvedBy: actorName(reviewer) },
      });
      return true;
    }
    const isStored = await this.store.approve(call, {
      reviewer,
      reason: reason ?? null,
      // The call keeps the rule that held it, and takes any later narrowing of its grants.
      decision: { ...held, ...intersectCallPermissions(held, evaluation.decision), approval: progress?.rule },
      policyVersion: evaluation.decision.policyVersion,
      remaining: progress?.remaining,
    });
    if (isStored && !progress?.remaining) this.backlog.enqueue(call);
    return isStored;
  }

  /** Refuses a reviewer whom the rules do not admit. Undefined if no rule names approvers. */
  private async addApprover(
    reviewer: Principal,
    call: CallRow,
    rules: ApprovalRule[],
  ): Promise<{ rule: ApprovalRule; remaining: number } | undefined> {
    if (!rules[0]) return undefined;
    const [tally, party] = await this.approvers.tally(call, rules, reviewer);
    const refusal = tally.refuseApproval(party);
    if (refusal) throw refusal;
    return { rule: { from: rules[0].from, count: tally.count }, remaining: Math.max(0, tally.remaining - 1) };
  }

  private async held(reviewer: Principal, id: string): Promise<CallRow> {
    const call = await this.calls.read(reviewer, id);
    if (call.status !== 'awaiting_approval' || (call.heldUntil?.getTime() ?? 0) <= Date.now())
      throw notAwaitingApproval();
    return call;
  }

  private async reevaluatePolicy({
    tenantId,
    keyId,
    tool: name,
    args,
    user,
  }: CallRow): Promise<PolicyEvaluation | CallError> {
    const principal = await this.keys.findCurrent(tenantId, keyId);
    if (!principal) return KEY_GONE;
    if (principal.user !== null && principal.user !== user)
      return { code: 'forbidden', message: "Whoever asked is now fixed to another user than the call's." };
    const tool = (await this.catalog.forTenant(tenantId)).find(name);
    if (!tool)
      return { code: 'tool_not_found', message: `${name} was disabled or removed while the call waited.` };
    const policyRequest = { principal, tool, args: parseStored(opaqueObject, args), user };
    const evaluation = await (await this.policies.evaluator(tenantId)).decide(policyRequest);
    return toRefusal(policyRequest, evaluation) ?? evaluation;
  }

  private async refuse(
    call: CallRow,
    error: CallError,
    by: Pick<Ending, 'actor' | 'review' | 'auditNotes' | 'auditDetails'>,
  ): Promise<void> {
    if (
      !(await this.writer.end({
        call,
        from: 'awaiting_approval',
        status: 'rejected',
        result: failure(error),
        ...by,
      }))
    )
      throw notAwaitingApproval();
  }
}
