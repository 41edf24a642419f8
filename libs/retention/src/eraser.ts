import { Injectable, Module } from '@nestjs/common';
import { recordAudit } from '#audit';
import { Calls, CallsModule, Fleet } from '#calls';
import { actorOf, PLATFORM_TENANT, Problem, type Principal } from '#contracts';
import { Database, Prisma } from '#database';
import { IdentityModule, Keys, OPERATOR, Tenants, userFor } from '#identity';
import { Errands } from '#redis';
import { PURGE_SANDBOXES } from '#sandbox';

const ERASE_TIMEOUT_MS = 600_000;

/** Deletes a user or a tenant. The rows go last, so that a deletion that fails half-way can be repeated. */
@Injectable()
export class Eraser {
  constructor(
    private readonly database: Database,
    private readonly errands: Errands,
    private readonly keys: Keys,
    private readonly tenants: Tenants,
    private readonly fleet: Fleet,
    private readonly calls: Calls,
  ) {}

  /** From every table that has an `end_user` column, so that a new table is covered without being named here. */
  async eraseUser(admin: Principal, user: string): Promise<void> {
    const { tenantId } = admin;
    await this.clearOut(tenantId, userFor(admin, user));
    await this.database.inTenant(
      tenantId,
      async (tx) => {
        const tables = await tx.$queryRaw<{ name: string }[]>`
          SELECT table_name::text AS name FROM information_schema.columns
          WHERE table_schema = current_schema() AND column_name = 'end_user'`;
        for (const { name } of tables)
          await tx.$executeRaw`DELETE FROM ${Prisma.raw(name)} WHERE end_user = ${user}`;
        await recordAudit(tx, { tenantId, actor: actorOf(admin), action: 'user.deleted', details: { user } });
      },
      ERASE_TIMEOUT_MS,
    );
    this.keys.forgetAll();
  }

  /** Its audit chain is kept. */
  async eraseTenant(tenantId: string): Promise<void> {
    const { slug } = await this.tenants.getCustomer(tenantId);
    await this.clearOut(tenantId, null);
    const entry = { actor: 'operator', action: 'tenant.deleted', details: { id: tenantId, slug } };
    await this.database.acrossTenants(async (tx) => {
      await tx.tenant.deleteMany({ where: { id: tenantId } });
      await recordAudit(tx, { ...entry, tenantId });
      await recordAudit(tx, { ...entry, tenantId: PLATFORM_TENANT });
    }, ERASE_TIMEOUT_MS);
    this.keys.forgetAll();
    this.tenants.forget(tenantId);
  }

  /** Ends the owner's keys, calls, containers and workspaces. `user` null means the whole tenant. */
  private async clearOut(tenantId: string, user: string | null): Promise<void> {
    const owned = { user: user ?? Prisma.skip };
    const { unfinished, workspaces } = await this.database.inTenant(tenantId, async (tx) => {
      await tx.apiKey.updateMany({ where: { ...owned, revokedAt: null }, data: { revokedAt: new Date() } });
      return {
        unfinished: await tx.call.findMany({
          where: { ...owned, tenantId, finishedAt: null },
          select: { id: true },
        }),
        workspaces: await tx.workspace.count({ where: owned }),
      };
    });
    this.keys.forgetAll();
    for (let batch; (batch = unfinished.splice(0, 20)).length > 0;) {
      await Promise.allSettled(batch.map(({ id }) => this.calls.cancel({ ...OPERATOR, tenantId }, id)));
    }
    try {
      await this.fleet.assertServed('sandbox');
      await this.errands.request(PURGE_SANDBOXES, { tenantId, user });
    } catch (error) {
      // An install with no sandbox has nothing there to remove.
      if (workspaces > 0 || !(error instanceof Problem) || !error.code.endsWith('unavailable')) throw error;
    }
  }
}

@Module({ imports: [CallsModule, IdentityModule], providers: [Eraser], exports: [Eraser] })
export class EraserModule {}
