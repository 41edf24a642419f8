import { Injectable } from '@nestjs/common';
import { actorName, Problem, type AppliedItem, type NewAppliedItem, type Principal } from '#shared/contracts';
import { Database } from '#platform/database';

const MAX_PER_TENANT = 20_000;

/** The record of what `skillyard apply` made. Triggers delete an item's record with the item. */
@Injectable()
export class AppliedItems {
  constructor(private readonly database: Database) {}

  async list(tenantId: string): Promise<AppliedItem[]> {
    const rows = await this.database.inTenant(tenantId, (tx) => tx.appliedItem.findMany());
    return rows.map(({ kind, name, user, itemId, createdBy, createdAt }) => ({
      kind: kind as AppliedItem['kind'],
      name,
      user: user || undefined,
      id: itemId || undefined,
      createdBy,
      createdAt: createdAt.toISOString(),
    }));
  }

  /** A record with an id takes the place of the record that announced the item. */
  async record(principal: Principal, { kind, name, user = '', id = '' }: NewAppliedItem): Promise<void> {
    const { tenantId } = principal;
    const item = { tenantId, kind, name, user };
    await this.database.inTenant(tenantId, async (tx) => {
      await tx.appliedItem.deleteMany({ where: { ...item, itemId: '' } });
      if ((await tx.appliedItem.count()) >= MAX_PER_TENANT)
        throw new Problem('conflict', `A tenant may have ${MAX_PER_TENANT} applied items.`);
      await tx.appliedItem.createMany({
        data: { ...item, itemId: id, createdBy: actorName(principal), createdAt: new Date() },
        skipDuplicates: true,
      });
    });
  }

  async forget(tenantId: string, { kind, name, user = '', id = '' }: NewAppliedItem): Promise<void> {
    await this.database.inTenant(tenantId, (tx) =>
      tx.appliedItem.deleteMany({ where: { kind, name, user, itemId: id } }),
    );
  }
}
