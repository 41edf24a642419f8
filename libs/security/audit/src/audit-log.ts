import { Injectable } from '@nestjs/common';
import { verifyChain, type ExportEnd } from '#shared/audit-chain';
import {
  notFound,
  toPage,
  PLATFORM_TENANT,
  type AuditEntry,
  type AuditEntryPage,
  type AuditFilter,
  type AuditLine,
  type AuditSearch,
  type AuditVerdict,
  type Checkpoint,
} from '#shared/contracts';
import { Database, Prisma, type Transaction } from '#platform/database';
import { TenantLimiter } from '#platform/process';
import { listPersonActors } from './person-actors.js';
import {
  countFitting,
  IS_SEALABLE,
  selectCheckpoints,
  selectEntries,
  selectFitting,
  toEntry,
  MAX_SEQ,
} from './rows.js';
import { DamagedHeadError, Sealer } from './sealer.js';

/** A batch is read and hashed without a pause, so it is short. */
const EXPORT_BATCH = 500;
/** How many entries one page of a text search looks through, which keeps it quick on any chain. */
const SEARCH_WINDOW = 50_000;

/** What ends an export, or why nothing can. */
type Closing = (Checkpoint & ExportEnd) | DamagedHeadError;

function whereMentions(text: string): Prisma.AuditEntryWhereInput {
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
  /** A tenant's exports and checks take turns, so that other requests are served between their batches. */
  private readonly batches = new TenantLimiter({ what: 'audit exports', perTenant: 1, maxWaiting: 1000 });

  constructor(
    private readonly database: Database,
    private readonly sealer: Sealer,
  ) {}

  /** Newest first. */
  async list(
    tenantId: string,
    { cursor, limit, since, until, q, seq, person, ...equal }: AuditFilter,
  ): Promise<AuditEntryPage> {
    if (!cursor) await this.sealer.sealBeforeReading(tenantId);
    return this.database.inTenant(tenantId, async (tx) => {
      const actors = person ? await listPersonActors(tx, tenantId, person) : undefined;
      if (actors?.length === 0)
        return {
          items: [],
          nextCursor: null,
          warnings: [`person: "${person}" matches no person who has signed in, so nothing is found.`],
        };
      const below = cursor ? Number(cursor) : Prisma.skip;
      // Not `aggregate`, which Prisma writes so that it reads every row.
      const last = await tx.auditEntry.findFirst({
        select: { seq: true },
        where: { tenantId, seq: { not: null, lt: below } },
        orderBy: { seq: 'desc' },
      });
      if (!last) return { items: [], nextCursor: null };
      const from = q && !seq ? Math.min(Number(last.seq), MAX_SEQ) + 1 - SEARCH_WINDOW : 1;
      const matches = await tx.auditEntry.findMany({
        select: { id: true },
        where: {
          ...equal,
          ...(q && whereMentions(q)),
          AND: actors ? { actor: { in: actors } } : {},
          tenantId,
          seq: { not: null, equals: seq ?? Prisma.skip, gte: from > 1 ? from : Prisma.skip, lt: below },
          at: { gte: since ?? Prisma.skip, lt: until ?? Prisma.skip },
        },
        orderBy: { seq: 'desc' },
        take: limit + 1,
      });
      const size = Math.min(limit, await countFitting(tx, tenantId, matches));
      const rows = await selectEntries(tx, tenantId, matches.slice(0, size + 1));
      const { items, nextCursor } = toPage(rows.map(toEntry), size, ({ seq }) => String(Math.max(seq, 0)));
      if (cursor === '0') return { items, nextCursor: null };
      return { items, nextCursor: nextCursor ?? (from > 1 ? String(from) : null) };
    });
  }

  /** Every match, a page at a time. */
  async *pages(tenantId: string, search: AuditSearch): AsyncGenerator<AuditEntry[]> {
    let cursor: string | undefined;
    do {
      const filter = { ...search, cursor, limit: EXPORT_BATCH };
      const page = await this.batches.run(tenantId, () => this.list(tenantId, filter));
      yield page.items;
      cursor = page.nextCursor ?? undefined;
    } while (cursor);
  }

  /** The whole chain in order with its checkpoints, closed by a fresh one unless the head is damaged. */
  async export(tenantId: string): Promise<AsyncGenerator<AuditLine>> {
    return this.linesUpTo(tenantId, await this.close(tenantId));
  }

  private async close(tenantId: string): Promise<Closing> {
    const known = await this.database.inTenant(
      tenantId,
      (tx) => tx.$queryRaw<unknown[]>`
        SELECT 1 AS found FROM audit_entries WHERE tenant_id = ${tenantId}::uuid
        UNION ALL SELECT 1 FROM audit_heads WHERE tenant_id = ${tenantId}::uuid
        UNION ALL SELECT 1 FROM tenants WHERE id = ${tenantId}::uuid LIMIT 1`,
    );
    if (known.length === 0 && tenantId !== PLATFORM_TENANT) throw notFound('audit chain');
    return this.sealer.closing(tenantId).catch((error: unknown) => {
      if (error instanceof DamagedHeadError) return error;
      throw error;
    });
  }

  async verify(tenantId: string): Promise<AuditVerdict> {
    const closing = await this.close(tenantId);
    const verdict = await verifyChain(this.linesUpTo(tenantId, closing), {
      publicKey: this.sealer.publicKey,
    });
    if (!verdict.intact && closing instanceof DamagedHeadError)
      return { ...verdict, error: `${closing.message} ${verdict.error}` };
    if (!verdict.intact || verdict.entries > 0 || tenantId === PLATFORM_TENANT) return verdict;
    return {
      intact: false,
      firstBadSeq: 1,
      error: "Entry 1 is missing: a tenant's chain starts with its creation.",
    };
  }

  /** Yields every stored row, including rows with impossible numbers, so that a check finds them. */
  private async *linesUpTo(tenantId: string, closing: Closing): AsyncGenerator<AuditLine> {
    const end = closing instanceof DamagedHeadError ? Prisma.skip : closing.seq;
    let after: bigint | null | undefined;
    do {
      const { entries, checkpoints, last } = await this.readBatch(tenantId, async (tx) => {
        const ids = await tx.auditEntry.findMany({
          select: { id: true, seq: true },
          where: { tenantId, seq: { not: null, gt: after ?? Prisma.skip, lte: end } },
          orderBy: { seq: 'asc' },
          take: EXPORT_BATCH + 1,
        });
        const size = Math.min(EXPORT_BATCH, await countFitting(tx, tenantId, ids));
        const last = size < ids.length ? ids[size - 1]?.seq : undefined;
        // The next batch starts above `last`, and would pass over a forged row of the same number.
        const batch = ids.slice(0, ids[size]?.seq === last ? size + 1 : size);
        const entries = await selectEntries(tx, tenantId, batch);
        const checkpoints = await selectCheckpoints(
          tx,
          tenantId,
          batch.map(({ seq }) => seq),
        );
        return { entries, checkpoints, last };
      });
      const checkpointAt = new Map(checkpoints.map((checkpoint) => [checkpoint.seq, checkpoint]));
      for (const entry of entries.map(toEntry)) {
        yield { type: 'entry', ...entry };
        const checkpoint = checkpointAt.get(entry.seq);
        if (checkpoint && entry.seq !== end) yield { type: 'checkpoint', ...checkpoint };
      }
      after = last;
    } while (after != null);
    if (closing instanceof DamagedHeadError) return;
    yield { type: 'checkpoint', ...closing, last: true };
    yield* await this.linesPastHead(tenantId);
  }

  private readBatch<Result>(tenantId: string, read: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.batches.run(tenantId, () => this.database.inTenant(tenantId, read));
  }

  /** None, unless rows were forged or the head was moved back. Entries sealed meanwhile are not past the head. */
  private linesPastHead(tenantId: string): Promise<AuditLine[]> {
    return this.database.inTenant(tenantId, async (tx) => {
      // One statement, so that the head and the rows are read at one moment.
      const [past] = await tx.$queryRaw<Record<'entries' | 'unsealable' | 'checkpoints', bigint[]>[]>`
        SELECT
          ARRAY(SELECT seq FROM audit_entries WHERE tenant_id = h.tenant_id AND seq > h.seq ORDER BY seq LIMIT ${EXPORT_BATCH}) AS entries,
          ARRAY(SELECT id FROM audit_entries WHERE tenant_id = h.tenant_id AND seq IS NULL AND NOT ${IS_SEALABLE} LIMIT ${EXPORT_BATCH}) AS unsealable,
          ARRAY(SELECT seq FROM audit_checkpoints WHERE tenant_id = h.tenant_id AND seq > h.seq ORDER BY seq LIMIT 1) AS checkpoints
        FROM audit_heads h WHERE tenant_id = ${tenantId}::uuid`;
      const ids = await tx.auditEntry.findMany({
        select: { id: true },
        where: {
          tenantId,
          OR: [{ seq: { in: past?.entries ?? [] } }, { id: { in: past?.unsealable ?? [] } }],
        },
        orderBy: { seq: 'asc' },
      });
      const entries = await selectFitting(tx, tenantId, ids);
      const checkpoints = await selectCheckpoints(tx, tenantId, past?.checkpoints ?? []);
      return [
        ...entries.map((row): AuditLine => ({ type: 'entry', ...toEntry(row) })),
        ...checkpoints.map((checkpoint): AuditLine => ({ type: 'checkpoint', ...checkpoint })),
      ];
    });
  }
}
