import { Injectable } from '@nestjs/common';
import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import { Config } from '#platform/config';
import { callResultSchema, parseStored, Problem, type InstanceInfo, type Tenant } from '#shared/contracts';
import { Database, Prisma, type Transaction } from '#platform/database';
import { TenantLimiter } from '#platform/process';
import { Bus, type Topic } from '#platform/redis';
import { LIVE_WORKER_IDS } from '#platform/service';
import { Redactors } from '#security/policy';
import { IS_BUSY } from './instance-statements.js';

/** Tells workers to compare the instances that they hold with the table. */
export const INSTANCES_ENDED: Topic<null> = { name: 'instances-ended', schema: z.null() };

/** Whether the row `i` stands for an instance that lives. */
export const IS_LIVE = `i.id IS NOT NULL AND i.worker_id IN (${LIVE_WORKER_IDS})`;

export interface InstanceKey {
  tenantId: string;
  affinity: string;
}

export interface Registration {
  id: string;
  /** When the instance before this one started, if there was one. */
  previousStart: Date | null;
}

const restartedSchema = callResultSchema.pick({ restarted: true });

type NewInstance = Pick<InstanceInfo, 'kind' | 'name' | 'workerId'> & { affinity: string };

/** A worker's changes to the rows of its instances. The claim of a call makes the row. */
@Injectable()
export class InstanceStore {
  /** A tenant's registrations share a lock, and each would hold a shared connection while it waited for that. */
  private readonly registrations = new TenantLimiter({
    what: 'new instances',
    perTenant: 1,
    maxWaiting: 10_000,
  });

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly redactors: Redactors,
  ) {}

  /** Records an instance that is about to start, and ends the tenant's least recently used idle ones past its cap. */
  async register(tenant: Tenant, { affinity, workerId, kind, name }: NewInstance): Promise<Registration> {
    const where = { tenantId: tenant.id, affinity, workerId };
    const id = uuid();
    const { previousStart, evicted } = await this.registrations.run(tenant.id, () =>
      this.database.allTenants.transaction(async (tx) => {
        await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${`instances:${tenant.id}`}, 0))`;
        const row = await tx.instance.findFirst({ where });
        if (!row) throw new Problem('instance_ended', `The ${kind} "${name}" was ended as this call began.`);
        await tx.instance.updateMany({ where, data: { id, kind, name, startedAt: new Date() } });
        return { previousStart: row.startedAt, evicted: await this.evictSurplus(tx, tenant) };
      }),
    );
    if (evicted > 0) this.bus.publish(INSTANCES_ENDED, null);
    return { id, previousStart };
  }

  /** `startedAt` puts back the earlier start, for an instance that never came up. */
  async markEnded(tenantId: string, id: string, startedAt?: Date | null): Promise<void> {
    await this.database.inTenant(tenantId, (tx) =>
      tx.instance.updateMany({
        where: { id },
        data: { id: null, startedAt: startedAt === undefined ? Prisma.skip : startedAt },
      }),
    );
  }

  /** The next call then starts afresh without being told of a loss. */
  async forget({ tenantId, affinity }: InstanceKey): Promise<void> {
    await this.database.inTenant(tenantId, (tx) =>
      tx.instance.updateMany({ where: { affinity }, data: { id: null, startedAt: null } }),
    );
  }

  /** Whether a call ended with `restarted`. Undefined while it runs. */
  async hasReportedLoss(tenantId: string, id: string): Promise<boolean | undefined> {
    const call = await this.database.inTenant(tenantId, (tx) =>
      tx.call.findFirst({ where: { tenantId, id }, select: { finishedAt: true, result: true } }),
    );
    if (call?.finishedAt === null) return undefined;
    return parseStored(restartedSchema, call?.result ?? '{}').restarted === true;
  }

  async saveLog({ tenantId, affinity }: InstanceKey, text: string): Promise<void> {
    const redactor = await this.redactors.findCurrent(tenantId);
    const masked = await redactor?.maskBeforeStoring({ text });
    // Postgres refuses U+0000 in text.
    const log = (masked?.text ?? text).toWellFormed().replaceAll('\0', '\ufffd');
    await this.database.inTenant(tenantId, (tx) =>
      tx.instance.updateMany({ where: { affinity }, data: { log } }),
    );
  }

  /** The ids of the instances that a worker should hold. */
  async listHeld(workerId: string): Promise<Set<string>> {
    const { rows } = await this.database.allTenants.pool.query<{ id: string }>(
      'SELECT id FROM instances WHERE id IS NOT NULL AND worker_id = $1',
      [workerId],
    );
    return new Set(rows.map(({ id }) => id));
  }

  /** Comparing `claims` spares an instance whose call is claimed meanwhile; the next round takes another. */
  private async evictSurplus(tx: Transaction, { id: tenantId, limits }: Tenant): Promise<number> {
    const cap = limits.instances ?? this.config.maxInstances;
    for (let evicted = 0; ;) {
      const live = await tx.$queryRaw<{ id: string; claims: bigint; isBusy: boolean }[]>`
        SELECT id, claims, ${Prisma.raw(IS_BUSY)} AS "isBusy" FROM instances i
        WHERE tenant_id = ${tenantId}::uuid AND ${Prisma.raw(IS_LIVE)} ORDER BY used_at`;
      if (live.length <= cap) return evicted;
      const idle = live.find(({ isBusy }) => !isBusy);
      if (!idle) {
        const message = `This tenant may have ${cap} kernels, browsers and MCP servers, and all are busy. Try again later.`;
        throw new Problem('too_many_instances', message);
      }
      const { id, claims } = idle;
      evicted += (await tx.instance.updateMany({ where: { tenantId, id, claims }, data: { id: null } }))
        .count;
    }
  }
}
