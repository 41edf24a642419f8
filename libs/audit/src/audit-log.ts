import { Injectable } from '@nestjs/common';
import { verifyChain } from '#audit-chain';
import {
  notFound,
  pageOf,
  PLATFORM_TENANT,
  type AuditEntry,
  type AuditFilter,
  type AuditLine,
  type AuditVerdict,
  type Checkpoint,
  type Page,
} from '#contracts';
import { Database, Prisma } from '#database';
import { checkpointOf, entryOf } from './rows.js';
import { Sealer } from './sealer.js';

const EXPORT_BATCH = 2000;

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
    { cursor, limit, since, until, ...equal }: AuditFilter,
  ): Promise<Page<AuditEntry>> {
    if (!cursor) await this.sealer.seal(tenantId);
    const rows = await this.database.inTenant(tenantId, (tx) =>
      tx.auditEntry.findMany({
        where: {
          ...equal,
          tenantId,
          seq: cursor ? { lt: BigInt(cursor) } : { not: null },
          at: { gte: since ?? Prisma.skip, lt: until ?? Prisma.skip },
        },
        orderBy: { seq: 'desc' },
        take: limit + 1,
      }),
    );
    return pageOf(rows.map(entryOf), limit, ({ seq }) => String(seq));
  }

  /** The whole chain in order with its checkpoints, closed by a fresh one. */
  async export(tenantId: string): Promise<AsyncGenerator<AuditLine>> {
    const first = await this.database.inTenant(tenantId, (tx) =>
      tx.auditEntry.findFirst({ where: { tenantId } }),
    );
    if (!first && tenantId !== PLATFORM_TENANT) throw notFound('audit chain');
    return this.linesUpTo(await this.sealer.checkpoint(tenantId));
  }

  async verify(tenantId: string): Promise<AuditVerdict> {
    return verifyChain(await this.export(tenantId), { publicKey: this.sealer.publicKey });
  }

  private async *linesUpTo(closing: Checkpoint): AsyncGenerator<AuditLine> {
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
