import { Injectable, Module } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import { Calls, CallsModule } from '#execution/calls';
import { actorName, PLATFORM_TENANT, Problem, type Principal } from '#shared/contracts';
import { Config } from '#platform/config';
import { Database, deleteInBatches, Prisma, type Transaction } from '#platform/database';
import { declareNoEvents } from '#platform/events';
import { IdentityModule, Keys, OPERATOR, Tenants, resolveEndUser, revokeKeysOf } from '#security/identity';
import { WorkerRpc } from '#platform/redis';
import { mayHaveBrokerContainers, PURGE_SANDBOXES } from '#execution/sandbox';
import { WorkerRegistry } from '#platform/service';
import { StorageModule, Objects } from '#platform/storage';

const ERASE_TIMEOUT_MS = 600_000;
/** The worker deletes these rows with the workspaces. Any that are left belong to a call that came since. */
const WORKSPACE_TABLES = ['workspaces', 'workspace_mounts'];

/** The tables that have a column and may be deleted from, each before the tables that it refers to. */
async function listTables(tx: Transaction, column: string): Promise<string[]> {
  const tables = await tx.$queryRaw<{ name: string }[]>`
    WITH RECURSIVE referring (id, depth) AS (
      SELECT oid, 0 FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace
      UNION
      SELECT conrelid, depth + 1 FROM pg_constraint JOIN referring ON confrelid = id
      WHERE contype = 'f' AND conrelid <> confrelid)
    SELECT id::regclass::text AS name FROM referring JOIN pg_attribute ON attrelid = id AND attname = ${column}
    WHERE has_table_privilege(id, 'DELETE') GROUP BY id ORDER BY max(depth) DESC, name`;
  return tables.map(({ name }) => name);
}

/**
 * `rows` is a table with a `WHERE` clause. Postgres may test all of them against the batch, and hashes the batch for
 * that only if it is given as a value.
 */
export async function deleteUpTo(tx: Transaction, rows: Prisma.Sql, limit: number): Promise<number> {
  const [batch] = await tx.$queryRaw<[{ ctids: string }]>`
    SELECT ARRAY(SELECT ctid FROM ${rows} LIMIT ${limit})::text AS ctids`;
  return tx.$executeRaw`DELETE FROM ${rows} AND ctid = ANY (${batch.ctids}::tid[])`;
}

/**
 * Deletes a user or a tenant. The audit entry commits with the first change. The rows go last, so that a deletion
 * that fails half-way can be repeated.
 */
@Injectable()
export class Eraser {
  constructor(
    private readonly database: Database,
    private readonly rpc: WorkerRpc,
    private readonly keys: Keys,
    private readonly tenants: Tenants,
    private readonly registry: WorkerRegistry,
    private readonly calls: Calls,
    private readonly objects: Objects,
    private readonly config: Config,
  ) {}

  /** Erases from every table that has an `end_user` column, so that new tables are covered automatically. */
  async eraseUser(admin: Principal, user: string): Promise<void> {
    const { tenantId } = admin;
    const owner = resolveEndUser(admin, user);
    await this.database.inTenant(tenantId, async (tx) => {
      await revokeKeysOf(tx, tenantId, owner);
      await recordAudit(tx, { tenantId, actor: actorName(admin), action: 'user.deleted', details: { user } });
    });
    await this.purgeOwner(tenantId, owner);
    await this.deleteRows(tenantId, 'end_user', user, WORKSPACE_TABLES);
    this.keys.invalidateTenant(tenantId);
    await this.objects.removeLoose();
  }

  /** The tenant's audit chain is kept. */
  async eraseTenant(tenantId: string): Promise<void> {
    const { slug } = await this.tenants.getUnlessPlatform(tenantId);
    const entry = { actor: 'operator', action: 'tenant.deleted', details: { id: tenantId, slug } } as const;
    await this.database.allTenants.transaction(async (tx) => {
      // It may wait for the tenant's locks, and every tenant's events wait for a transaction that is no tenant's.
      await declareNoEvents(tx);
      await recordAudit(tx, { ...entry, tenantId });
      await recordAudit(tx, { ...entry, tenantId: PLATFORM_TENANT });
      await revokeKeysOf(tx, tenantId, null);
    });
    await this.purgeOwner(tenantId, null);
    await this.deleteRows(tenantId, 'tenant_id', tenantId);
    await this.database.inTenant(
      tenantId,
      (tx) => tx.tenant.deleteMany({ where: { id: tenantId } }),
      ERASE_TIMEOUT_MS,
    );
    this.keys.invalidateTenant(tenantId);
    this.tenants.forget(tenantId);
    await this.objects.removeLoose();
  }

  /** Uses short transactions, since a long transaction would delay the tenant's events. */
  private async deleteRows(
    tenantId: string,
    column: string,
    value: string,
    keptTables: string[] = [],
  ): Promise<void> {
    for (const name of await this.database.inTenant(tenantId, (tx) => listTables(tx, column))) {
      if (keptTables.includes(name)) continue;
      const rows = Prisma.sql`${Prisma.raw(name)} WHERE ${Prisma.raw(column)} = ${value}`;
      const run = (work: (tx: Transaction) => Promise<number>): Promise<number> =>
        this.database.inTenant(tenantId, work, ERASE_TIMEOUT_MS);
      await deleteInBatches((limit) => run((tx) => deleteUpTo(tx, rows, limit)));
      // A row that was updated meanwhile has another ctid.
      await run((tx) => tx.$executeRaw`DELETE FROM ${rows}`);
    }
  }

  /** Ends the calls, containers and workspaces of an owner whose keys are revoked. `user` null means the whole tenant. */
  private async purgeOwner(tenantId: string, user: string | null): Promise<void> {
    this.keys.invalidateTenant(tenantId);
    const owned = { user: user ?? Prisma.skip };
    const { unfinished, workspaces } = await this.database.inTenant(tenantId, async (tx) => ({
      unfinished: await tx.call.findMany({
        where: { ...owned, tenantId, finishedAt: null },
        select: { id: true },
      }),
      workspaces: await tx.workspace.count({ where: owned }),
    }));
    for (let batch; (batch = unfinished.splice(0, 20)).length > 0;) {
      await Promise.allSettled(batch.map(({ id }) => this.calls.cancel({ ...OPERATOR, tenantId }, id)));
    }
    try {
      await this.registry.assertServed('sandbox');
      await this.rpc.request(PURGE_SANDBOXES, { tenantId, user });
    } catch (error) {
      // An install with no sandbox has nothing to remove.
      const mayBeLeft = workspaces > 0 || mayHaveBrokerContainers(this.config);
      if (mayBeLeft || !(error instanceof Problem) || !error.code.endsWith('unavailable')) throw error;
    }
  }
}

@Module({ imports: [StorageModule, CallsModule, IdentityModule], providers: [Eraser], exports: [Eraser] })
export class EraserModule {}
