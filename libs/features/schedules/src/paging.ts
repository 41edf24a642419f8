import type { Database, Prisma } from '#platform/database';
import { runPaced } from '#platform/process';
import type { Page, ScheduleInfo } from '#shared/contracts';
import { applyKeyEnd, findHeldCalls, toScheduleInfo } from './rows.js';

/** A row may hold a megabyte, so only this many are read at a time. */
const SLICE = 34;

/** Newest first. The page ends once its schedules' details are over `maxChars`. */
export async function readPage(
  database: Database,
  tenantId: string,
  where: Prisma.ScheduleWhereInput,
  limit: number,
  maxChars: number,
): Promise<Page<ScheduleInfo>> {
  const items: ScheduleInfo[] = [];
  let [chars, lastId] = [0, ''];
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
      if (items.length === limit || chars > maxChars) return { items, nextCursor: lastId };
      items.push(await runPaced(tenantId, () => toScheduleInfo(row, heldCalls)));
      [chars, lastId] = [chars + row.details.length, row.id];
    }
    if (rows.length < SLICE) return { items, nextCursor: null };
  }
}
