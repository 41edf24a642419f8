import { Injectable } from '@nestjs/common';
import {
  opaqueObject,
  parseStored,
  type ActivityFilter,
  type ActivityItem,
  type ActivitySearch,
  type Page,
  type Principal,
  type Refusal,
  type Tier,
} from '#shared/contracts';
import type { Prisma } from '#platform/database';
import { runPaced, TenantLimiter } from '#platform/process';
import { Keys } from '#security/identity';
import { Calls } from '../calls.js';
import { visibleTo, withinRange } from '../store/filters.js';
import { RefusalStore, type RefusalRow } from '../store/refusals.js';

/** This many refusals of 8 KiB stay under the 2 MiB limit of a page of calls. */
const MAX_PAGE_ITEMS = 200;

const NO_CALLS: Page<ActivityItem> = { items: [], nextCursor: null };

function toRefusalView(row: RefusalRow, keyName: string | null): Refusal {
  const { id, tool, keyId, user, session, parentId, dryRun, code, message } = row;
  return {
    id,
    tool,
    tier: row.tier as Tier | null,
    status: 'refused',
    error: { code, message },
    args: row.args === null ? null : parseStored(opaqueObject, row.args),
    keyId,
    keyName,
    user,
    session,
    parentId,
    dryRun,
    createdAt: row.createdAt.toISOString(),
  };
}

/** Calls and refusals as one list. The ids of both start with their time, so a cursor serves both. */
@Injectable()
export class Activity {
  private readonly exports = new TenantLimiter({ what: 'exports of calls', perTenant: 1, maxWaiting: 1000 });

  constructor(
    private readonly keys: Keys,
    private readonly calls: Calls,
    private readonly refusals: RefusalStore,
  ) {}

  /** Newest first. A page may end before `limit`. */
  async list(
    principal: Principal,
    { status, limit, ...filter }: ActivityFilter,
  ): Promise<Page<ActivityItem>> {
    const size = Math.min(limit, MAX_PAGE_ITEMS);
    const calls =
      status === 'refused' ? NO_CALLS : await this.calls.list(principal, { ...filter, status, limit: size });
    if (status && status !== 'refused') return calls;

    const { cursor, since, until, ...equal } = filter;
    // Refusals that are older than the calls read so far belong to a later page.
    const newer = calls.nextCursor ? { id: { gt: calls.nextCursor } } : {};
    const where = [equal, newer, ...withinRange({ cursor, since, until })];
    const all = [...calls.items, ...(await this.readRefusals(principal, where, size + 1))];
    const items = all.sort((a, b) => (a.id < b.id ? 1 : -1)).slice(0, size);
    const hasMore = all.length > size || calls.nextCursor !== null;
    return { items, nextCursor: hasMore ? (items.at(-1)?.id ?? null) : null };
  }

  /** Every match, a page at a time. */
  async *pages(principal: Principal, search: ActivitySearch): AsyncGenerator<ActivityItem[]> {
    let cursor: string | undefined;
    do {
      const filter = { ...search, cursor, limit: MAX_PAGE_ITEMS };
      const page: Page<ActivityItem> = await this.exports.run(principal.tenantId, () =>
        this.list(principal, filter),
      );
      yield page.items;
      cursor = page.nextCursor ?? undefined;
    } while (cursor);
  }

  async get(principal: Principal, id: string): Promise<ActivityItem> {
    const [refusal] = await this.readRefusals(principal, [{ id }], 1);
    return refusal ?? this.calls.get(principal, id);
  }

  private async readRefusals(
    principal: Principal,
    where: Prisma.RefusalWhereInput[],
    limit: number,
  ): Promise<Refusal[]> {
    const { tenantId } = principal;
    const rows = await this.refusals.readNewest(tenantId, { AND: [visibleTo(principal), ...where] }, limit);
    const names = await Promise.all(rows.map(({ keyId }) => this.keys.findName(tenantId, keyId)));
    return runPaced(tenantId, () => rows.map((row, index) => toRefusalView(row, names[index] ?? null)));
  }
}
