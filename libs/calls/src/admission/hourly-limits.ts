import { Injectable } from '@nestjs/common';
import type { CatalogTool } from '#catalog';
import { Problem, toolKey } from '#contracts';
import { Database } from '#database';
import { HOUR_MS, RollingLimits, type RollingLimit, type Use } from '#redis';
import { log } from '#telemetry';
import type { CallRow } from '../store/call-row.js';

export function limitsOf({ name, source }: CatalogTool, perHour: number | null): RollingLimit[] {
  const skill = source?.skill;
  return [
    ...(perHour === null ? [] : [{ bucket: `tool:${toolKey(name)}`, perHour }]),
    ...(skill?.perHour ? [{ bucket: `skill:${toolKey(skill.name)}`, perHour: skill.perHour }] : []),
  ];
}

/** Retries of one request share a ticket, so that together they count once. */
function ticketOf({ id, keyId, idempotencyKey }: Pick<CallRow, 'id' | 'keyId' | 'idempotencyKey'>): string {
  return idempotencyKey === null ? id : `${keyId}:${idempotencyKey}`;
}

@Injectable()
export class HourlyLimits {
  constructor(
    private readonly database: Database,
    private readonly limits: RollingLimits,
  ) {}

  /** Runs `commit` if every limit has room, and gives the room back if it fails. */
  async within<Result>(
    call: CallRow,
    limits: RollingLimit[],
    commit: () => Promise<Result>,
  ): Promise<Result> {
    if (limits.length === 0) return commit();
    const { tenantId } = call;
    const ticket = ticketOf(call);
    const refusal = await this.limits.take(tenantId, limits, ticket, (bucket) =>
      this.history(tenantId, bucket),
    );
    if (refusal) {
      const retryAfter = Math.max(1, Math.ceil(refusal.waitMs / 1000));
      const message = `${call.tool} has reached its limit of ${refusal.perHour} calls an hour. Try again in ${retryAfter} s.`;
      throw new Problem('rate_limited', message, { retryAfter });
    }
    try {
      return await commit();
    } catch (error) {
      await this.limits
        .giveBack(tenantId, limits, ticket)
        .catch((err: unknown) => log.warn({ err }, 'limit not given back'));
      throw error;
    }
  }

  private async history(tenantId: string, bucket: string): Promise<Use[]> {
    const rows = await this.database.inTenant(tenantId, (tx) =>
      tx.call.findMany({
        where: { tenantId, limitBuckets: { not: null }, createdAt: { gt: new Date(Date.now() - HOUR_MS) } },
        select: { id: true, keyId: true, idempotencyKey: true, createdAt: true, limitBuckets: true },
      }),
    );
    return rows
      .filter(({ limitBuckets }) => limitBuckets?.split(' ').includes(bucket))
      .map((row) => ({ ticket: ticketOf(row), at: row.createdAt.getTime() }));
  }
}
