import { readInBatches, type Database, type Prisma } from '#platform/database';
import type { CallRow } from './call-row.js';

/** Up to `limit` of a tenant's calls. */
function readInOrder(
  order: Prisma.SortOrder,
  database: Database,
  tenantId: string,
  where: Prisma.CallWhereInput,
  limit: number,
): AsyncGenerator<CallRow> {
  return readInBatches<CallRow>(async (last, take) => {
    const rest = last ? { id: order === 'asc' ? { gt: last.id } : { lt: last.id } } : {};
    const rows = await database.inTenant(tenantId, (tx) =>
      tx.call.findMany({ where: { AND: [where, rest] }, orderBy: { id: order }, take }),
    );
    return rows as CallRow[];
  }, limit);
}

export const newestCalls = readInOrder.bind(null, 'desc');
export const oldestCalls = readInOrder.bind(null, 'asc');
