import { Injectable } from '@nestjs/common';
import { verifyChain, type Closing } from '#audit-chain';
import {
  notFound,
  pageOf,
  PLATFORM_TENANT,
  type AuditEntry,
  type AuditFilter,
  type AuditLine,
  type AuditSearch,
  type AuditVerdict,
  type Checkpoint,
  type Page,
} from '#contracts';
import { Database, Prisma } from '#database';
import { checkpointOf, entryOf } from './rows.js';
import { Sealer } from './sealer.js';

const EXPORT_BATCH = 2000;
/** How many entries one page of a text search looks through, which keeps it quick on any chain. */
const SEARCH_WINDOW = 50_000;

function mentions(text: string): Prisma.AuditEntryWhereInput {
  const like = (part: string): Prisma.StringFilter => ({
    contains: part.replace(/[\\%_]/g, '\\$&'),
    mode: 'insensitive',
  });
  // Details are stored as JSON, where quotes and backslashes are escaped.
  return {
    OR: [{ action: like(text) }, { actor: like(text) }, { details: like(JSON.stringify(text).slice(1, -1)) }],
  };
}

/** Reads a tenant's chain. Each read seals first, so that it shows everything committed before it. */
@Injectable()
export class AuditLog {
  constructor(
    private readonly database: Database,
    private readonly sealer: Sealer,
  ) {}

  /** Newest first. */
  async list(
    tenantId: string,
    { cursor, limit, since, until, q, ...equal }: AuditFilter,
  ): Promise<Page<AuditEntry>> {
    if (!cursor) await this.sealer.seal(tenantId);
    return this.database.inTenant(tenantId, async (tx) => {
      // Not `aggregate`, which Prisma writes so that it reads every row.
      const last = await tx.auditEntry.findFirst({
        where: { tenantId, seq: { not: null } },
        orderBy: { seq: 'desc' },
      });
      const before = cursor ? Number(cursor) : Number(last?.seq ?? 0) + 1;
      const from = q ? before - SEARCH_WINDOW : 1;
      const rows = await tx.auditEntry.findMany({
        where: {
          ...equal,
          ...(q && mentions(q)),
          tenantId,
          seq: { gte: from, lt: before },
          at: { gte: since ?? Prisma.skip, lt: until ?? Prisma.skip },
        },
        orderBy: { seq: 'desc' },
        take: limit + 1,
      });
      const { items, nextCursor } = pageOf(rows.map(entryOf), limit, ({ seq }) => String(seq));
      return { items, nextCursor: nextCursor ?? (from > 1 ? String(from) : null) };
    });
  }

  /** Every match, a page at a time. */
  async *pages(tenantId: string, search: AuditSearch): AsyncGenerator<AuditEntry[]> {
    let cursor: string | undefined;
    do {
      const page = await this.list(tenantId, { ...search, cursor, limit: EXPORT_BATCH });
      yield page.items;
      cursor = page.nextCursor ?? undefined;
    } while (cursor);
  }

  /** The whole chain in order with its checkpoints, closed by a fresh one. */
  async export(tenantId: string): Promise<AsyncGenerator<AuditLine>> {
    const first = await this.database.inTenant(tenantId, (tx) =>
      tx.auditEntry.findFirst({ where: { tenantId } }),
    );
    if (!first && tenantId !== PLATFORM_TENANT) throw notFound('audit chain');
    return this.linesUpTo(await this.sealer.closing(tenantId));
  }

  async verify(tenantId: string): Promise<AuditVerdict> {
    return verifyChain(await this.export(tenantId), { publicKey: this.sealer.publicKey });
  }

  private async *linesUpTo(closing: Checkpoint & Closing): AsyncGenerator<AuditLine> {
    const { tenantId } = closing;
    for (let after = 0; after < closing.seq; after += EXPORT_BATCH) {
      const where = { tenantId, seq: { gt: after, lte: Math.min(after + EXPORT_BATCH, closing.seq) } };
      const { entries, checkpoints } = await this.database.inTenant(tenantId, async (tx) => ({
        entries: await tx.auditEntry.findMany({ where, orderBy: { seq: 'asc' } }),
        checkpoints: await tx.auditCheckpoint.findMany({ where }),
      }));
      const checkpointAt = new Map(checkpoints.map((row) => [Number(row.seq), checkpointOf(row)]));
      for (const entry of entries.map(entryOf)) {
        yield { type: 'entry', ...entry };
        const checkpoint = checkpointAt.get(entry.seq);
        if (checkpoint && entry.seq < closing.seq) yield { type: 'checkpoint', ...checkpoint };
      }
    }
    yield { type: 'checkpoint', ...closing, last: true };
  }
}
