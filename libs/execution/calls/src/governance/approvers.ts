import { Injectable } from '@nestjs/common';
import {
  decisionSchema,
  findActorKey,
  parseStored,
  type ApprovalDecision,
  type ApprovalProgress,
  type ApprovalRule,
  type Decision,
  type Principal,
} from '#shared/contracts';
import { Database } from '#platform/database';
import { Keys, Parties, type Party } from '#security/identity';
import type { CallRow } from '../store/call-row.js';
import { readApprovals } from '../store/held-calls.js';
import { listRequesterKeys } from './requester-keys.js';
import { Tally } from './approval-tally.js';

export function listApprovalRules({ approval, shellApproval }: Decision): ApprovalRule[] {
  return [approval, shellApproval].filter((rule) => rule !== undefined);
}

/** The row's own fields hold the decision that ended the wait, and `approvals` those of named approvers. */
function listDecisions(call: CallRow): Omit<ApprovalDecision, 'name'>[] {
  const { status, decidedBy, decidedAt, decisionReason: reason, finishedAt } = call;
  const approvals = readApprovals(call).map(({ keyId, ...rest }) => ({
    by: `key:${keyId}`,
    approved: true,
    ...rest,
  }));
  const isRejection = status === 'rejected' && decidedAt?.getTime() === finishedAt?.getTime();
  if (!decidedBy || !decidedAt || (approvals.length > 0 && !isRejection)) return approvals;
  return [...approvals, { by: decidedBy, approved: !isRejection, reason, at: decidedAt.toISOString() }];
}

/** Tells who has decided on a held call, and who still may. */
@Injectable()
export class Approvers {
  constructor(
    private readonly database: Database,
    private readonly keys: Keys,
    private readonly parties: Parties,
  ) {}

  /** For a decision, so nothing in it is cached. */
  async tally(call: CallRow, rules: ApprovalRule[], decider: Principal): Promise<[Tally, Party]> {
    const read = (keyId: string): Promise<Party> => this.parties.read(call.tenantId, keyId);
    return [await this.count(call, rules, read), await read(decider.keyId)];
  }

  async describe(viewer: Principal, call: CallRow): Promise<ApprovalProgress> {
    const decisions = await Promise.all(
      listDecisions(call).map(async (decision) => ({
        ...decision,
        name: await this.findName(call, decision.by),
      })),
    );
    const rules = listApprovalRules(parseStored(decisionSchema, call.decision));
    if (call.status !== 'awaiting_approval' || rules.length === 0)
      return { decisions, needed: null, cannotApprove: null };
    const findCached = (keyId: string): Promise<Party> => this.parties.findCached(call.tenantId, keyId);
    const tally = await this.count(call, rules, findCached);
    const from = await Promise.all(
      tally.listOpenEntries().map(async (entry) => {
        const name = await this.findName(call, entry);
        return name === null ? entry : `key:${name}`;
      }),
    );
    return {
      decisions,
      needed: { count: Math.max(1, tally.remaining), from },
      cannotApprove: tally.refuseApproval(await findCached(viewer.keyId))?.message ?? null,
    };
  }

  private async count(
    call: CallRow,
    rules: ApprovalRule[],
    find: (keyId: string) => Promise<Party>,
  ): Promise<Tally> {
    const { tenantId, keyId, requesterIds, parentId } = call;
    const above = parentId
      ? await this.database.inTenant(tenantId, (tx) => listRequesterKeys(tx, tenantId, parentId))
      : [];
    const requesters = await Promise.all([keyId, ...requesterIds, ...above].map(find));
    return new Tally(
      rules,
      requesters,
      await Promise.all(readApprovals(call).map(({ keyId }) => find(keyId))),
    );
  }

  private async findName({ tenantId }: CallRow, actor: string): Promise<string | null> {
    const id = findActorKey(actor);
    return id ? this.keys.findName(tenantId, id) : null;
  }
}
