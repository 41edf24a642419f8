import type { Database, Prisma } from '#platform/database';
import type { CallRow } from './call-row.js';

/** A row may hold megabytes, so only this many are read at a time. */
const SLICE = 34;

/** Up to `limit` of a tenant's calls. */
async function* readInOrder(
  order: Prisma.SortOrder,
  database: Database,
  tenantId: string,
  where: Prisma.CallWhereInput,
  limit: number,
): AsyncGenerator<CallRow> {
  let rest: Prisma.CallWhereInput = {};
  for (let left = limit; left > 0; left -= SLICE) {
    const rows = await database.inTenant(tenantId, (tx) =>
      tx.call.findMany({
        where: { AND: [where, rest] },
        orderBy: { id: order },
        take: Math.min(left, SLICE),
      }),
    );
    yield* rows as CallRow[];
    const last = rows[SLICE - 1];
    if (!last) return;
    rest = { id: order === 'asc' ? { gt: last.id } : { lt: last.id } };
  }
}

export const newestCalls = readInOrder.bind(null, 'desc');
export const oldestCalls = readInOrder.bind(null, 'asc');
