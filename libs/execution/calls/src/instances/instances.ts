import { Injectable } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import {
  actorName,
  notFound,
  toPage,
  type InstanceFilter,
  type InstanceInfo,
  type Page,
  type Principal,
  type ServerLog,
} from '#shared/contracts';
import { Database, Prisma } from '#platform/database';
import { resolveEndUser } from '#security/identity';
import { Bus } from '#platform/redis';
import { WorkerRegistry } from '#platform/service';
import { INSTANCES_ENDED } from '../store/instance-store.js';

const MAX_LOGS = 20;

/** Lists and ends instances, from any process. */
@Injectable()
export class Instances {
  constructor(
    private readonly database: Database,
    private readonly registry: WorkerRegistry,
    private readonly bus: Bus,
  ) {}

  async list(principal: Principal, { cursor, limit, ...equal }: InstanceFilter): Promise<Page<InstanceInfo>> {
    const visible = await this.whereVisible(principal);
    return this.database.inTenant(principal.tenantId, async (tx) => {
      const rows = await tx.instance.findMany({
        where: { AND: [visible, equal], id: { not: null, lt: cursor ?? Prisma.skip } },
        orderBy: { id: 'desc' },
        take: limit + 1,
        omit: { log: true },
      });
      const running = await tx.call.findMany({
        where: {
          affinity: { in: rows.map(({ affinity }) => affinity) },
          finishedAt: null,
          status: 'running',
        },
        select: { affinity: true },
      });
      const busy = new Set(running.map(({ affinity }) => affinity));
      const items = rows.map(({ id, kind, name, user, affinity, keyId, workerId, startedAt, usedAt }) => ({
        id,
        kind,
        name,
        user,
        busy: busy.has(affinity),
        keyId,
        workerId,
        startedAt: startedAt?.toISOString(),
        lastUsedAt: usedAt.toISOString(),
      }));
      // A row that has an id has the other fields too.
      return toPage(items as InstanceInfo[], limit, ({ id }) => id);
    });
  }

  /** What a connector's servers last printed, the most recently used first. */
  async listLogs(principal: Principal, connector: string, user?: string): Promise<ServerLog[]> {
    const workers = await this.registry.liveIds();
    const rows = await this.database.inTenant(principal.tenantId, (tx) =>
      tx.instance.findMany({
        where: {
          kind: 'mcp',
          name: connector,
          log: { not: null },
          user: resolveEndUser(principal, user) ?? Prisma.skip,
        },
        orderBy: { usedAt: 'desc' },
        take: MAX_LOGS,
      }),
    );
    return rows.map(({ id, workerId, user: owner, log, usedAt }) => ({
      user: owner,
      text: log ?? '',
      live: id !== null && workers.has(workerId),
      lastUsedAt: usedAt.toISOString(),
    }));
  }

  /** Its worker closes it on the hint, or within a second. No later call can reach it. */
  async end(principal: Principal, id: string): Promise<void> {
    const { tenantId } = principal;
    const where = { ...(await this.whereVisible(principal)), id };
    await this.database.inTenant(tenantId, async (tx) => {
      const [ended] = await tx.instance.updateManyAndReturn({ where, data: { id: null } });
      if (!ended) throw notFound('instance');
      const details = { id, kind: ended.kind, name: ended.name, user: ended.user };
      await recordAudit(tx, { tenantId, actor: actorName(principal), action: 'instance.ended', details });
    });
    this.bus.publish(INSTANCES_ENDED, null);
  }

  /** As with calls, an agent sees those that it used last, and a key fixed to a user sees that user's. */
  private async whereVisible({ keyId, role, user }: Principal): Promise<Prisma.InstanceWhereInput> {
    return {
      workerId: { in: [...(await this.registry.liveIds())] },
      keyId: role === 'agent' ? keyId : Prisma.skip,
      user: user ?? Prisma.skip,
    };
  }
}
