import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { CatalogTool } from '#execution/catalog';
import { HOUR_MS, MIB, Problem, normalizeToolName } from '#shared/contracts';
import type { HourlyAllowance, PerCallerLimit, PolicyEvaluation } from '#security/policy';
import { Database, Prisma } from '#platform/database';
import { RollingLimits, type RollingLimit, type LimitEntry } from '#platform/redis';
import { log } from '#platform/telemetry';
import type { CallRow } from '../store/call-row.js';

/** The audit actions of file transfers, which name in `details.limitBuckets` the limits that they used. */
const TRANSFER_ACTIONS = ['file.read', 'file.written', 'file.deleted'];

/** Only a forged entry of a transfer is longer. */
const MAX_TRANSFER_BYTES = MIB;

/** A user's name may hold spaces, which separate stored buckets. */
function nameOwnBucket(tool: string, { per, holder }: PerCallerLimit): string {
  return `${per}:${hash('sha256', holder).slice(0, 32)}:${normalizeToolName(tool)}`;
}

/** The form in which a call or a transfer records the limits that it used. */
export function joinBuckets(limits: RollingLimit[]): string | undefined {
  return limits.map(({ bucket }) => bucket).join(' ') || undefined;
}

const hourly = (bucket: string, allowance: number): RollingLimit => ({
  bucket,
  allowance,
  windowMs: HOUR_MS,
});

function listPolicyLimits(tool: string, { perHour, ownLimit }: HourlyAllowance): RollingLimit[] {
  return [
    ...(perHour === null ? [] : [hourly(`tool:${normalizeToolName(tool)}`, perHour)]),
    ...(ownLimit ? [hourly(nameOwnBucket(tool, ownLimit), ownLimit.perHour)] : []),
  ];
}

export function rollingLimits(
  { name, source, cooldownMs }: CatalogTool,
  evaluation: PolicyEvaluation,
): RollingLimit[] {
  const skill = source?.skill;
  return [
    ...listPolicyLimits(name, evaluation),
    ...(evaluation.shellAllowance ? listPolicyLimits('shell', evaluation.shellAllowance) : []),
    ...(skill?.perHour ? [hourly(`skill:${normalizeToolName(skill.name)}`, skill.perHour)] : []),
    ...(cooldownMs
      ? [{ bucket: `cooldown:${normalizeToolName(name)}`, allowance: 1, windowMs: cooldownMs }]
      : []),
  ];
}

/** Retries of a request share a key, so that they count once. */
function usageKey({ id, keyId, idempotencyKey }: Pick<CallRow, 'id' | 'keyId' | 'idempotencyKey'>): string {
  return idempotencyKey === null ? id : `${keyId}:${idempotencyKey}`;
}

@Injectable()
export class HourlyLimits {
  constructor(
    private readonly database: Database,
    private readonly limits: RollingLimits,
  ) {}

  /** Runs `commit` if no limit is exhausted, and refunds the use if `commit` fails. */
  async within<Result>(
    call: Pick<CallRow, 'id' | 'tenantId' | 'keyId' | 'idempotencyKey' | 'tool'>,
    limits: RollingLimit[],
    commit: () => Promise<Result>,
  ): Promise<Result> {
    if (limits.length === 0) return commit();
    const { tenantId } = call;
    const ticket = usageKey(call);
    const refusal = await this.limits.take(tenantId, limits, ticket, (limit) =>
      this.history(tenantId, limit),
    );
    if (refusal) {
      const retryAfter = Math.max(1, Math.ceil(refusal.waitMs / 1000));
      const pace =
        refusal.windowMs === HOUR_MS
          ? `${refusal.allowance} ${refusal.allowance === 1 ? 'call' : 'calls'} an hour`
          : `one call in ${refusal.windowMs / 1000} s`;
      const [, per] = /^(user|key):/.exec(refusal.bucket) ?? [];
      const message = `${call.tool} has reached its limit of ${pace}${per ? ` for this ${per}` : ''}. Try again in ${retryAfter} s.`;
      throw new Problem('rate_limited', message, { retryAfter });
    }
    try {
      return await commit();
    } catch (error) {
      await this.limits
        .refund(tenantId, limits, ticket)
        .catch((err: unknown) => log.warn({ err }, 'limit not given back'));
      throw error;
    }
  }

  private history(tenantId: string, { bucket, windowMs }: RollingLimit): Promise<LimitEntry[]> {
    const since = { gt: new Date(Date.now() - windowMs) };
    return this.database.inTenant(tenantId, async (tx) => {
      const calls = await tx.call.findMany({
        where: { tenantId, limitBuckets: { not: null, contains: bucket }, createdAt: since },
        select: { id: true, keyId: true, idempotencyKey: true, createdAt: true, limitBuckets: true },
      });
      // Sealed and unsealed entries have separate indexes. A forged one may hold anything, so no details are fetched.
      const isTransfer = Prisma.sql`action = ANY (${TRANSFER_ACTIONS})`;
      const transfers = await tx.$queryRaw<{ id: bigint; at: Date }[]>`
        SELECT id, least(at, now()) AS at FROM audit_entries
        WHERE tenant_id = ${tenantId}::uuid AND at > ${since.gt}
          AND ((seq IS NULL AND ${isTransfer}) OR (seq IS NOT NULL AND ${isTransfer}))
          AND CASE WHEN octet_length(details) <= ${MAX_TRANSFER_BYTES}
            THEN ${bucket} = ANY (string_to_array(substring(details FROM '"limitBuckets":"([^"]*)"'), ' ')) END`;
      return [
        ...calls
          .filter(({ limitBuckets }) => limitBuckets?.split(' ').includes(bucket))
          .map((row) => ({ ticket: usageKey(row), at: row.createdAt.getTime() })),
        ...transfers.map(({ id, at }) => ({ ticket: `transfer:${id}`, at: at.getTime() })),
      ];
    });
  }
}
