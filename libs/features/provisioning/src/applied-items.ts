import { Injectable } from '@nestjs/common';
import { actorName, Problem, type AppliedItem, type NewAppliedItem, type Principal } from '#shared/contracts';
import { Database, lockForTenant, readBatches, type AppliedItem as Row } from '#platform/database';

const MAX_PER_TENANT = 20_000;
const BATCH_ITEMS = 500;
const LIST = `
  SELECT kind, name, end_user AS "user", item_id AS "itemId", created_by AS "createdBy", created_at AS "createdAt"
  FROM applied_items WHERE (kind, name, end_user, item_id) > ($1, $2, $3, $4)
  ORDER BY kind, name, end_user, item_id LIMIT ${BATCH_ITEMS}`;

type ListedRow = Omit<Row, 'tenantId'>;

/** The record of what `skillyard apply` made. Triggers delete an item's record with the item. */
@Injectable()
export class AppliedItems {
  constructor(private readonly database: Database) {}

  /** In batches. */
  async *list(tenantId: string): AsyncGenerator<AppliedItem[]> {
    const read = ({ kind = '', name = '', user = '', itemId = '' }: Partial<ListedRow> = {}): Promise<
      ListedRow[]
    > => this.database.queryInTenant(tenantId, LIST, [kind, name, user, itemId]);
    for await (const rows of readBatches<ListedRow>(read, BATCH_ITEMS))
      yield rows.map(({ kind, name, user, itemId, createdBy, createdAt }) => ({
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
      await lockForTenant(tx, 'applied items', tenantId);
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
