import { Injectable } from '@nestjs/common';
import { Config } from '#platform/config';
import { Problem } from '#shared/contracts';
import { Database, Prisma } from '#platform/database';
import { Caches, type Cache } from '#platform/redis';
import type { Owner } from './owner.js';

type Table = 'memories' | 'entities' | 'relations';

/** Counting is too slow for every write, so a count is used for a few seconds and the limit may be passed a little. */
@Injectable()
export class Quota {
  private readonly counts: Record<Table, Cache<number>>;

  constructor(
    private readonly config: Config,
    database: Database,
    caches: Caches,
  ) {
    const counted = (table: Table): Cache<number> =>
      caches.create(`${table} counts`, async (tenantId) => {
        const [row] = await database.inTenant(
          tenantId,
          (tx) => tx.$queryRaw<{ count: number }[]>`SELECT count(*)::int FROM ${Prisma.raw(table)}`,
        );
        return row?.count ?? 0;
      });
    this.counts = {
      memories: counted('memories'),
      entities: counted('entities'),
      relations: counted('relations'),
    };
  }

  async assertRoom({ tenantId }: Owner, ...tables: Table[]): Promise<void> {
    const { maxMemories } = this.config;
    for (const table of tables) {
      if ((await this.counts[table].get(tenantId)) >= maxMemories)
        throw new Problem('too_large', `A tenant may have ${maxMemories} ${table}. Delete some first.`);
    }
  }
}
