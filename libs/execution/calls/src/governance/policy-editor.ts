import { setImmediate as breathe } from 'node:timers/promises';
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
  type Replay,
} from '#shared/contracts';
import { Database } from '#platform/database';
import { Keys, Tenants } from '#security/identity';
import { assertPolicyCompiles, Policies, PolicyEvaluator, type Verdict } from '#security/policy';
import { runPaced } from '#platform/process';
import { newestCalls } from '../store/newest.js';

function toOutcome({
  tier,
  audited,
  perHour,
  decision: { effect, reason, rule, hosts },
}: Verdict): PolicyOutcome {
  return { effect, reason, rule, hosts, tier, audited, perHour };
}

/** A different rule number or reason is not a changed outcome. */
const digestOutcome = ({ reason, rule, ...substance }: PolicyOutcome): string => digestJson(substance);

/** Checks a draft policy against the tenant's tools and recent calls, and saves it. */
@Injectable()
export class PolicyEditor {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly keys: Keys,
    private readonly tenants: Tenants,
    private readonly policies: Policies,
  ) {}

  async save(principal: Principal, draft: Policy, precondition?: Precondition): Promise<PolicyVersion> {
    await this.compile(principal.tenantId, draft);
    return this.policies.save(principal, draft, precondition);
  }

  /** Decides the latest calls again, under the current policy and under the draft. Nothing runs. */
  async replay({ tenantId }: Principal, draft: Policy, limit: number): Promise<Replay> {
    const [drafted, current, index] = await Promise.all([
      this.compile(tenantId, draft),
      this.policies.evaluator(tenantId),
      this.catalog.forTenant(tenantId),
    ]);
    const principals = new Map<string, Principal | undefined>();
    const replay: Replay = { checked: 0, changes: [] };
    for await (const call of newestCalls(this.database, tenantId, { tenantId }, limit)) {
      if (!principals.has(call.keyId))
        principals.set(call.keyId, await this.keys.current(tenantId, call.keyId));
      const [principal, tool] = [principals.get(call.keyId), index.find(call.tool)];
      // A call whose key or tool is gone could not be made again.
      if (!principal || !tool) continue;
      const args = await runPaced(tenantId, () => parseStored(opaqueObject, call.args));
      const policyRequest = { principal, tool, args, user: call.user };
      const [before, after] = [
        toOutcome(await current.decide(policyRequest)),
        toOutcome(await drafted.decide(policyRequest)),
      ];
      replay.checked += 1;
      if (digestOutcome(before) !== digestOutcome(after)) {
        replay.changes.push({
          callId: call.id,
          tool: call.tool,
          at: call.createdAt.toISOString(),
          before,
          after,
        });
      }
      await breathe();
    }
    return replay;
  }

  private async compile(tenantId: string, draft: Policy): Promise<PolicyEvaluator> {
    const [tenant, index] = await Promise.all([this.tenants.get(tenantId), this.catalog.forTenant(tenantId)]);
    await assertPolicyCompiles(tenantId, draft);
    const evaluator = new PolicyEvaluator(draft, 0, tenant);
    evaluator.assertTightens((name) => index.find(name));
    return evaluator;
  }
}
