import { Injectable } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import { checkArguments } from '#execution/catalog';
import { Config } from '#platform/config';
import {
  actorName,
  findInexactNumber,
  INEXACT_NUMBER,
  invalid,
  isAbove,
  Problem,
  type CallRequest,
  type JsonObject,
  type Principal,
} from '#shared/contracts';
import { Database, UnconfirmedWriteError } from '#platform/database';
import {
  assertMayCallOrSchedule,
  mayUseTool,
  resolveRightsForTool,
  Tenants,
  resolveEndUser,
} from '#security/identity';
import {
  Policies,
  Redactors,
  toShellRequest,
  type PolicyRequest,
  type PolicyEvaluation,
} from '#security/policy';
import type { Redactor } from '#security/vault';
import { Bus, RedisConnection } from '#platform/redis';
import { runPaced } from '#platform/process';
import { REHEARSAL_DUE } from '../execution/held-call-rehearser.js';

import type { CallRow } from '../store/call-row.js';
import { CallWriter, type NewCall } from '../store/call-writer.js';
import { RefusalStore, type RequestedCall } from '../store/refusals.js';
import { ToolDirectory } from '../tool-directory.js';
import { Backlog } from './backlog.js';
import { HourlyLimits, rollingLimits } from './hourly-limits.js';
import { toRequestedCall, toAuditDetails, newCall, digestRequest, type Origin } from './new-call.js';

export type { Origin };

const MAX_DEPTH = 4;

/** The refusal, if the key or the policy forbids the call. A dry run may report a denial and is not refused for it. */
export function toRefusal(
  policyRequest: PolicyRequest,
  { tier, decision }: PolicyEvaluation,
  dryRun = false,
): Problem | undefined {
  const { principal, tool } = policyRequest;
  const rights = resolveRightsForTool(principal, tool);
  if (!mayUseTool(rights, tool))
    return new Problem('tool_not_allowed', `This key may not call ${tool.name}.`);
  const shell = toShellRequest(policyRequest)?.tool;
  if (shell && !mayUseTool(rights, shell))
    return new Problem(
      'tool_not_allowed',
      `This key may not call shell, which a command of ${tool.name} needs.`,
    );
  if (isAbove(tier, rights.maxTier)) {
    return new Problem(
      'tier_not_allowed',
      `${tool.name} is ${tier}, and this key's maxTier is ${principal.maxTier}.`,
    );
  }
  if (decision.effect !== 'deny' || dryRun) return undefined;
  return new Problem('policy_denied', decision.reason, {
    rule: decision.rule,
    policyVersion: decision.policyVersion,
  });
}

function assertExactNumbers(tool: string, args: JsonObject): void {
  const path = findInexactNumber(args)?.join('.');
  if (path !== undefined)
    throw invalid('invalid_arguments', `Bad arguments for ${tool}`, [{ path, message: INEXACT_NUMBER }]);
}

/** The one way in for a call, whoever asks and in whatever dialect. */
@Injectable()
export class Admission {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly redis: RedisConnection,
    private readonly bus: Bus,
    private readonly tenants: Tenants,
    private readonly toolDirectory: ToolDirectory,
    private readonly policies: Policies,
    private readonly redactors: Redactors,
    private readonly backlog: Backlog,
    private readonly hourlyLimits: HourlyLimits,
    private readonly writer: CallWriter,
    private readonly refusals: RefusalStore,
  ) {}

  /** Commits and enqueues a call, or finds the call that has the same idempotency key, or records the refusal. */
  async admit(principal: Principal, request: CallRequest, origin: Origin = {}): Promise<CallRow> {
    const requested = toRequestedCall(principal, request, origin);
    try {
      return await this.admitOnce(principal, request, origin, requested);
    } catch (error) {
      // An outage decides nothing about the call, which may even have been stored.
      if (error instanceof Problem && error.code !== 'unavailable')
        await this.refusals.record(requested, error);
      throw error;
    }
  }

  /** The lookup of the idempotency key is usually skipped, because the insert shows whether the key is taken. */
  private async admitOnce(
    principal: Principal,
    request: CallRequest,
    origin: Origin,
    requested: RequestedCall,
  ): Promise<CallRow> {
    const findEarlier = (): Promise<CallRow | undefined> => this.findEarlier(principal, request, origin);
    try {
      const call = await this.admitNew(principal, request, origin, requested);
      if (call) return call;
    } catch (error) {
      const earlier = error instanceof Problem && (await findEarlier());
      if (earlier) return earlier;
      throw error;
    }
    const earlier = await findEarlier();
    if (!earlier) throw new Problem('conflict', 'The call with this Idempotency-Key has just been deleted.');
    return earlier;
  }

  /** Fills in `requested` as the tool and its tier become known. */
  private async admitNew(
    principal: Principal,
    request: CallRequest,
    origin: Origin,
    requested: RequestedCall,
  ): Promise<CallRow | undefined> {
    if ((origin.parent?.depth ?? 0) >= MAX_DEPTH) {
      throw new Problem('forbidden', `Calls may make calls only ${MAX_DEPTH} levels deep.`);
    }
    assertMayCallOrSchedule(principal);
    const user = resolveEndUser(principal, request.user);
    const tool = await this.toolDirectory.resolve(principal, request.tool);
    const evaluator = await this.policies.evaluator(principal.tenantId);
    requested.tool = tool.name;
    requested.tier = evaluator.baseTier(tool);
    await runPaced(principal.tenantId, () => assertExactNumbers(tool.name, request.args));
    // A key that may not call a tool gets no argument errors, which would reveal the schema.
    const isWithinRights = evaluator.isWithinRights(principal, tool);
    const args = isWithinRights
      ? await checkArguments(principal.tenantId, tool, request.args, origin.sender)
      : request.args;
    const policyRequest = { principal, tool, args, user };
    const evaluation = await evaluator.decide(policyRequest);
    if (isWithinRights) requested.args = args;
    requested.tier = evaluation.tier;
    const refusal = toRefusal(policyRequest, evaluation, request.dryRun);
    const limits = request.dryRun ? [] : rollingLimits(tool, evaluation);

    const earlier = (refusal || limits.length > 0) && (await this.findEarlier(principal, request, origin));
    if (earlier) return earlier;
    // A parent stores what its children take and give, so a tree of calls is masked by one set of rules.
    const { redactVersion } = origin.parent ?? evaluator;
    const redactor =
      redactVersion === null ? undefined : await this.redactors.load(principal.tenantId, redactVersion);
    if (refusal) throw await this.auditRefusal(refusal, policyRequest, evaluation, redactor);
    const unavailable = await this.toolDirectory.whyUnavailable(
      principal.tenantId,
      tool,
      user,
      evaluation.tier,
    );
    if (unavailable) throw new Problem('tool_unavailable', `${tool.name} cannot run. ${unavailable}`);
    this.redis.assertReady();

    const tenant = await this.tenants.get(principal.tenantId);
    const call = await runPaced(principal.tenantId, () =>
      newCall(this.config, {
        ...policyRequest,
        tenant,
        request,
        origin,
        evaluation,
        limits,
        redactVersion,
        redactor,
      }),
    );
    const createdAt = await this.backlog.withRoom(tenant, () =>
      this.hourlyLimits.within(call, limits, () => this.commit(call)),
    );
    if (!createdAt) return undefined;
    // A child skips the trip through Redis when its parent's worker has a slot.
    if (call.status === 'queued' && !(origin.parent && this.backlog.startHere?.(call)))
      this.backlog.enqueue(call);
    if (call.rehearseAt) this.bus.publish(REHEARSAL_DUE, null);
    return { ...call, createdAt };
  }

  private async commit(call: NewCall): Promise<Date | undefined> {
    try {
      return await this.writer.accept(call);
    } catch (error) {
      if (!(error instanceof UnconfirmedWriteError)) throw error;
      const message =
        `Postgres did not confirm the call, so it may still run. Look for it at /v1/calls/${call.id}, ` +
        'or send it again with the same Idempotency-Key.';
      throw new Problem('unavailable', message, { retryAfter: 1, unconfirmedCallId: call.id });
    }
  }

  private async findEarlier(
    { tenantId, keyId }: Principal,
    request: CallRequest,
    { idempotencyKey, requestDigest }: Origin,
  ): Promise<CallRow | undefined> {
    if (idempotencyKey === undefined) return undefined;
    const row = await this.database.inTenant(tenantId, (tx) =>
      tx.call.findFirst({ where: { tenantId, keyId, idempotencyKey } }),
    );
    if (!row) return undefined;
    const digest = await this.redactors.toStoredDigest(row, requestDigest ?? digestRequest(request));
    if (row.requestDigest !== digest) {
      throw new Problem('idempotency_conflict', 'This Idempotency-Key was already used for another request.');
    }
    return row as CallRow;
  }

  private async auditRefusal(
    refusal: Problem,
    policyRequest: PolicyRequest,
    evaluation: PolicyEvaluation,
    redactor: Redactor | undefined,
  ): Promise<Problem> {
    const { tenantId } = policyRequest.principal;
    const details = {
      ...(await runPaced(tenantId, () => toAuditDetails(policyRequest, evaluation, redactor))),
      code: refusal.code,
    };
    await this.database.inTenant(tenantId, (tx) =>
      recordAudit(tx, {
        tenantId,
        actor: actorName(policyRequest.principal),
        action: 'call.refused',
        details,
      }),
    );
    return refusal;
  }
}
