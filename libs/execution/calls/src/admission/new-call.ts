import { v7 as uuid } from 'uuid';
import { digestJson } from '#shared/audit-chain';
import { resolvePublicUrl, type Config } from '#platform/config';
import type { CatalogTool } from '#execution/catalog';
import {
  invalid,
  isMcpBinding,
  toPeopleDetails,
  type CallClient,
  type CallRequest,
  type JsonObject,
  type Principal,
  type Tenant,
} from '#shared/contracts';
import type { PolicyRequest, PolicyEvaluation } from '#security/policy';
import type { Redactor } from '#security/vault';
import type { RollingLimit } from '#platform/redis';
import { findAffinity } from '../instances/affinity.js';
import { approvalUrl } from '../store/call-row.js';
import type { NewCall } from '../store/call-writer.js';
import type { RequestedCall } from '../store/refusals.js';
import { joinBuckets } from './hourly-limits.js';

const REPEATABLE_ATTEMPTS = 3;
/** Every wake-up of a resumable call is an attempt, so this only ends a loop of crashes. */
const RESUMABLE_ATTEMPTS = 3000;

export interface Origin {
  idempotencyKey?: string;
  /** The digest for the idempotency key, when the key covers more than this call, such as a whole turn. */
  requestDigest?: string;
  traceparent?: string | null;
  /** A model wrote the arguments, so more mistakes are repaired. */
  sender?: 'model';
  client?: CallClient;
  /** For a schedule's call: the keys that asked for the schedule. */
  requesterIds?: string[];
  /** The parent call. */
  parent?: { id: string; depth: number; redactVersion: number | null };
}

export interface AdmittedCall extends PolicyRequest {
  tenant: Tenant;
  tool: CatalogTool;
  request: CallRequest;
  origin: Origin;
  evaluation: PolicyEvaluation;
  limits: RollingLimit[];
  redactVersion: number | null;
  redactor: Redactor | undefined;
}

export function digestRequest({ tool, args, user, session, timeoutMs, dryRun = false }: CallRequest): string {
  return digestJson({ tool, args, user, session, timeoutMs, dryRun });
}

const keyDigest = (digest: string, redactor?: Redactor): string => redactor?.keyDigest(digest) ?? digest;

export function toRequestedCall(principal: Principal, request: CallRequest, origin: Origin): RequestedCall {
  return {
    tenantId: principal.tenantId,
    keyId: principal.keyId,
    tool: request.tool,
    tier: null,
    args: null,
    user: principal.user ?? request.user ?? null,
    session: request.session ?? null,
    parentId: origin.parent?.id ?? null,
    dryRun: request.dryRun ?? false,
  };
}

function allowedAttempts({ resumable, pure, source }: CatalogTool): number {
  if (resumable) return RESUMABLE_ATTEMPTS;
  return pure || source?.repeatable ? REPEATABLE_ATTEMPTS : 1;
}

function resolveTimeout(config: Config, { tenant, tool, args, request }: AdmittedCall): number {
  const usual = tool.timeoutMs ?? config.defaultTimeoutMs;
  // The setting gives way to a tool that needs more. A tenant's own limit does not.
  const longest = tenant.limits.maxTimeoutMs ?? Math.max(usual, tool.maxTimeoutMs ?? 0, config.maxTimeoutMs);
  if ((request.timeoutMs ?? 0) > longest) {
    throw invalid('invalid_request', 'Bad request', [
      { path: 'timeoutMs', message: `must be at most ${longest} for ${tool.name}` },
    ]);
  }
  const seconds = args[tool.timeoutArgument ?? ''];
  return (
    request.timeoutMs ?? Math.min(typeof seconds === 'number' ? Math.ceil(seconds * 1000) : usual, longest)
  );
}

export function toAuditDetails(
  { principal, tool, args, user }: PolicyRequest,
  { tier, decision, risk }: PolicyEvaluation,
  redactor: Redactor | undefined,
): JsonObject {
  const { rule, policyVersion } = decision;
  return {
    tool: tool.name,
    tier,
    user,
    argsDigest: keyDigest(digestJson(args), redactor),
    rule,
    policyVersion,
    risk: risk?.level,
    ...toPeopleDetails(principal),
  };
}

export function newCall(config: Config, admitted: AdmittedCall): NewCall {
  const { principal, tool, args, user, request, origin, evaluation, limits, redactor } = admitted;
  const dryRun = request.dryRun ?? false;
  const isHeld = evaluation.decision.effect === 'ask' && !dryRun;
  const audited = evaluation.audited || isHeld || dryRun;
  const [id, now] = [uuid(), new Date()];
  return {
    tenantId: principal.tenantId,
    id,
    keyId: principal.keyId,
    tool: tool.name,
    toolId: tool.id,
    skillOwner: tool.source?.owner ?? null,
    skillDigest: tool.source?.digest ?? null,
    tier: evaluation.tier,
    lane: tool.lane,
    status: isHeld ? 'awaiting_approval' : 'queued',
    args: JSON.stringify(args),
    result: null,
    risk: evaluation.risk && JSON.stringify(evaluation.risk),
    decision: JSON.stringify(evaluation.decision),
    user,
    session: request.session ?? null,
    parentId: origin.parent?.id ?? null,
    requesterIds: origin.requesterIds ?? [],
    depth: origin.parent ? origin.parent.depth + 1 : 0,
    dryRun,
    audited,
    auditDetails: audited
      ? JSON.stringify({
          ...toAuditDetails(admitted, evaluation, redactor),
          skillDigest: tool.source?.digest,
          dryRun,
        })
      : null,
    approvalEvent: isHeld
      ? JSON.stringify({
          callId: id,
          tool: tool.name,
          url: approvalUrl(resolvePublicUrl(config), id),
          askedBy: principal.name,
          reason: evaluation.decision.reason,
        })
      : null,
    timeoutMs: resolveTimeout(config, admitted),
    attempt: 0,
    maxAttempts: allowedAttempts(tool),
    limitBuckets: joinBuckets(limits) ?? null,
    idempotencyKey: origin.idempotencyKey ?? null,
    requestDigest:
      origin.idempotencyKey === undefined
        ? null
        : keyDigest(origin.requestDigest ?? digestRequest(request), redactor),
    traceparent: origin.traceparent ?? null,
    ...findAffinity(admitted),
    client: origin.client && isMcpBinding(tool.binding) ? JSON.stringify(origin.client) : null,
    redactVersion: admitted.redactVersion,
    redacted: null,
    cancelRequested: false,
    cancelledBy: null,
    leaseUntil: null,
    heldUntil: isHeld ? new Date(now.getTime() + config.approvalMs) : null,
    rehearseAt: isHeld && (evaluation.risk || (tool.lane === 'sandbox' && !tool.source)) ? now : null,
    approvals: null,
    decidedBy: null,
    decidedAt: null,
    decisionReason: null,
    createdAt: now,
    queuedAt: now,
    startedAt: null,
    finishedAt: null,
  };
}
