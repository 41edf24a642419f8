import { Injectable } from '@nestjs/common';
import { digestJson } from '#shared/audit-chain';
import { Catalog } from '#execution/catalog';
import {
  opaqueObject,
  parseStored,
  type Policy,
  type PolicyOutcome,
  type PolicyVersion,
  type Precondition,
  type Principal,
  type ProblemCode,
  type PolicyReplay,
} from '#shared/contracts';
import { Database } from '#platform/database';
import { Keys, Tenants } from '#security/identity';
import { assertPolicyCompiles, Policies, PolicyEvaluator, type PolicyEvaluation } from '#security/policy';
import { TenantLimiter, runPaced, yieldToOtherTenants } from '#platform/process';
import { newestCalls } from '../store/ordered-calls.js';
import { RefusalStore, type RefusalRow } from '../store/refusals.js';
import { ApproverNames } from './approver-names.js';

/** The refusals that another policy could have prevented. */
const POLICY_REFUSALS: ProblemCode[] = ['policy_denied', 'tier_not_allowed', 'rate_limited'];
const REFUSALS_PER_READ = 200;

type PastRequest = Pick<RefusalRow, 'id' | 'keyId' | 'tool' | 'args' | 'user' | 'createdAt'> & {
  refused: boolean;
};

function toOutcome({
  tier,
  audited,
  perHour,
  ownLimit,
  decision: { effect, reason, rule, approval, hosts, tcp, secrets },
}: PolicyEvaluation): PolicyOutcome {
  const limit = { perHour: ownLimit?.perHour ?? perHour, per: ownLimit?.per };
  return { effect, reason, rule, approval, hosts, tcp, secrets, tier, audited, ...limit };
}

/** A different rule number or reason is not a changed outcome. */
const digestOutcome = ({ reason, rule, ...substance }: PolicyOutcome): string => digestJson(substance);

/** Checks a draft policy against the tenant's tools and recent calls, and saves it. */
@Injectable()
export class PolicyEditor {
  /** Each holds a batch of calls. */
  private readonly replays = new TenantLimiter({ what: 'tests of policies', perTenant: 2, maxWaiting: 1000 });

  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly keys: Keys,
    private readonly tenants: Tenants,
    private readonly policies: Policies,
    private readonly refusals: RefusalStore,
    private readonly approverNames: ApproverNames,
  ) {}

  async save(principal: Principal, draft: Policy, precondition?: Precondition): Promise<PolicyVersion> {
    const policy = await this.approverNames.resolve(principal.tenantId, draft);
    await this.compile(principal.tenantId, policy);
    return this.policies.save(principal, policy, precondition);
  }

  /** Decides the latest calls and refusals again, under the current policy and under the draft. Nothing runs. */
  replay({ tenantId }: Principal, draft: Policy, limit: number): Promise<PolicyReplay> {
    return this.replays.run(tenantId, () => this.replayRecent(tenantId, draft, limit));
  }

  private async replayRecent(tenantId: string, draft: Policy, limit: number): Promise<PolicyReplay> {
    const policy = await this.approverNames.resolve(tenantId, draft);
    const [drafted, current, index] = await Promise.all([
      this.compile(tenantId, policy),
      this.policies.evaluator(tenantId),
      this.catalog.forTenant(tenantId),
    ]);
    const principals = new Map<string, Principal | undefined>();
    const replay: PolicyReplay = { checked: 0, skipped: 0, changes: [] };
    for await (const call of this.readRecent(tenantId, limit)) {
      if (!principals.has(call.keyId))
        principals.set(call.keyId, await this.keys.findCurrent(tenantId, call.keyId));
      const [principal, tool] = [principals.get(call.keyId), index.find(call.tool)];
      // A call whose key or tool is gone could not be made again.
      if (!principal || !tool) continue;
      const json = call.args;
      if (json === null) {
        replay.skipped += 1;
        continue;
      }
      const args = await runPaced(tenantId, () => parseStored(opaqueObject, json));
      const policyRequest = { principal, tool, args, user: call.user };
      const [before, after] = [
        toOutcome(await current.decide(policyRequest)),
        toOutcome(await drafted.decide(policyRequest)),
      ];
      replay.checked += 1;
      if (digestOutcome(before) !== digestOutcome(after)) {
        replay.changes.push({
          callId: call.id,
          refused: call.refused,
          tool: call.tool,
          at: call.createdAt.toISOString(),
          before,
          after,
        });
      }
      await yieldToOtherTenants(tenantId);
    }
    replay.changes.sort((a, b) => b.at.localeCompare(a.at));
    return replay;
  }

  /** Up to `limit` of each, so that a flood of refusals does not crowd out the calls. */
  private async *readRecent(tenantId: string, limit: number): AsyncGenerator<PastRequest> {
    for await (const call of newestCalls(this.database, tenantId, { tenantId }, limit))
      yield { ...call, refused: false };
    let older = {};
    for (let left = limit; left > 0; left -= REFUSALS_PER_READ) {
      const where = { ...older, code: { in: POLICY_REFUSALS } };
      const rows = await this.refusals.readNewest(tenantId, where, Math.min(left, REFUSALS_PER_READ));
      yield* rows.map((row) => ({ ...row, refused: true }));
      const last = rows[REFUSALS_PER_READ - 1];
      if (!last) return;
      older = { id: { lt: last.id } };
    }
  }

  private async compile(tenantId: string, draft: Policy): Promise<PolicyEvaluator> {
    const [tenant, index] = await Promise.all([this.tenants.get(tenantId), this.catalog.forTenant(tenantId)]);
    await assertPolicyCompiles(tenantId, draft);
    const evaluator = new PolicyEvaluator(draft, 0, tenant);
    evaluator.assertTightens((name) => index.find(name));
    return evaluator;
  }
}
