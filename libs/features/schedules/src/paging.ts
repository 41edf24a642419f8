import { pageReads, type Database, type Prisma } from '#platform/database';
import { measureParsedJson, runPacedLast } from '#platform/process';
import { MIB, type Page, type ScheduleInfo } from '#shared/contracts';
import { applyKeyEnd, findHeldCalls, toScheduleInfo } from './rows.js';

/** A row may hold a megabyte, so only this many are read at a time. */
const SLICE = 34;
/** Room for 5,000 reminders of the greatest length. */
const MAX_PARSED_BYTES = 24 * MIB;

/** Newest first. The page ends once its schedules' texts are over `maxChars`, or take too much memory. */
export function readPage(
  database: Database,
  tenantId: string,
  where: Prisma.ScheduleWhereInput,
  limit = Infinity,
  maxChars = Infinity,
): Promise<Page<ScheduleInfo>> {
  return pageReads.run(tenantId, () => readSlices(database, tenantId, where, limit, maxChars));
}

async function readSlices(
  database: Database,
  tenantId: string,
  where: Prisma.ScheduleWhereInput,
  limit: number,
  maxChars: number,
): Promise<Page<ScheduleInfo>> {
  const items: ScheduleInfo[] = [];
  let [chars, bytes, lastId] = [0, 0, ''];
  for (;;) {
    const { rows, heldCalls } = await database.inTenant(tenantId, async (tx) => {
      const found = await tx.schedule.findMany({
        where: { AND: [where, lastId ? { id: { lt: lastId } } : {}] },
        include: { key: true },
        orderBy: { id: 'desc' },
        take: Math.min(SLICE, limit + 1 - items.length),
        omit: { state: true },
      });
      const rows = found.map((row) => applyKeyEnd({ ...row, state: '' }));
      return { rows, heldCalls: await findHeldCalls(tx, rows) };
    });
    for (const row of rows) {
      if (items.length === limit || chars > maxChars || bytes > MAX_PARSED_BYTES)
        return { items, nextCursor: lastId };
      const otherChars = row.name.length + row.timing.length + (row.lastError?.length ?? 0);
      bytes += await runPacedLast(tenantId, () => {
        items.push(toScheduleInfo(row, heldCalls));
        return measureParsedJson(row.details) + otherChars;
      });
      [chars, lastId] = [chars + row.details.length + otherChars, row.id];
    }
    if (rows.length < SLICE) return { items, nextCursor: null };
  }
}
