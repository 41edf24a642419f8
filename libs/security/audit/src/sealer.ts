import { Injectable, type OnModuleInit } from '@nestjs/common';
import { CheckpointSigner, entryHash, GENESIS_HASH, isSignedBy, type ExportEnd } from '#shared/audit-chain';
import { Config } from '#platform/config';
import { PLATFORM_TENANT, Problem, type Checkpoint } from '#shared/contracts';
import { Database, Prisma, type Transaction } from '#platform/database';
import { Keyring } from '#platform/keyring';
import { TenantLimiter } from '#platform/process';
import { log } from '#platform/telemetry';
import { IS_SEALABLE, MAX_SEQ, readEntry, selectCheckpoints, selectFitting, selectStart } from './rows.js';

const BATCH = 2000;

interface Head {
  seq: number;
  hash: string;
}

/** Nothing can be sealed or signed after a head whose number no entry can have. */
export class DamagedHeadError extends Problem {
  constructor() {
    super(
      'conflict',
      "The audit chain's head was changed to an impossible number, so the chain cannot be signed.",
    );
  }
}

/** Numbers and hash-chains new audit entries, and signs checkpoints over them. */
@Injectable()
export class Sealer implements OnModuleInit {
  private signer!: CheckpointSigner;
  /** Requests wait here: at the head's lock, each would hold a connection that all tenants need. */
  private readonly requests = new TenantLimiter({ what: 'audit requests', perTenant: 1, maxWaiting: 1000 });

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  async onModuleInit(): Promise<void> {
    this.signer = new CheckpointSigner(await this.keyring.key(PLATFORM_TENANT, 'audit'));
  }

  get publicKey(): string {
    return this.signer.publicKey;
  }

  /** The periodic job: seals every chain that has grown, and signs those that are due. */
  async sealAll(): Promise<void> {
    const { pool } = this.database.allTenants;
    const grown = await pool.query<{ id: string }>(
      'SELECT DISTINCT tenant_id AS id FROM audit_entries WHERE seq IS NULL',
    );
    for (const { id } of grown.rows) await this.trySeal(id);
    const due = await pool.query<{ id: string }>(
      `SELECT tenant_id AS id FROM audit_heads WHERE unsigned_since < now() - $1 * interval '1 ms'`,
      [this.config.checkpointMs],
    );
    for (const { id: tenantId } of due.rows)
      await this.sign(tenantId).catch((err: unknown) =>
        log.warn({ err, tenantId }, 'audit chain not signed'),
      );
  }

  /** For a request that goes on even if this chain cannot grow. */
  sealBeforeReading(tenantId: string): Promise<void> {
    return this.requests.run(tenantId, () => this.trySeal(tenantId));
  }

  private async trySeal(tenantId: string): Promise<void> {
    await this.seal(tenantId).catch((err: unknown) =>
      log.warn({ err, tenantId }, 'audit entries not sealed'),
    );
  }

  private async seal(tenantId: string): Promise<void> {
    let hasMore;
    do hasMore = await this.database.allTenants.transaction((tx) => sealBatch(tx, tenantId));
    while (hasMore);
  }

  /** A checkpoint over everything committed so far, signed also as the end of an export. */
  async closing(tenantId: string): Promise<Checkpoint & ExportEnd> {
    const exportedAt = new Date().toISOString();
    // A forged one is passed on, so that the check of the export names it.
    const checkpoint = await this.requests.run(tenantId, () => this.sign(tenantId));
    return { ...checkpoint, ...this.signer.close(checkpoint, exportedAt) };
  }

  /** A checkpoint over everything committed so far. */
  async checkpoint(tenantId: string): Promise<Checkpoint> {
    const checkpoint = await this.requests.run(tenantId, () => this.sign(tenantId));
    if (isSignedBy(this.publicKey, checkpoint)) return checkpoint;
    throw new Problem(
      'conflict',
      `The stored checkpoint at entry ${checkpoint.seq} is not signed by the key.`,
    );
  }

  private async sign(tenantId: string): Promise<Checkpoint> {
    await this.seal(tenantId);
    const { checkpoint, isNew } = await this.database.allTenants.transaction(async (tx) => {
      const { seq, hash } = await lockHead(tx, tenantId);
      const [stored] = await selectCheckpoints(tx, tenantId, [BigInt(seq)]);
      if (stored) return { checkpoint: stored, isNew: false };
      const checkpoint = this.signer.sign({ tenantId, seq, hash, at: new Date().toISOString() });
      await tx.auditCheckpoint.createMany({ data: checkpoint });
      await tx.$executeRaw`UPDATE audit_heads SET unsigned_since = NULL WHERE tenant_id = ${tenantId}::uuid`;
      await tx.$executeRaw`
        INSERT INTO events (tenant_id, type, data)
        SELECT id, 'audit.checkpoint', ${JSON.stringify(checkpoint)} FROM tenants WHERE id = ${tenantId}::uuid`;
      return { checkpoint, isNew: true };
    });
    // The log keeps a copy outside the database, where whoever edits the chain cannot reach it.
    if (isNew) log.info({ checkpoint }, 'audit checkpoint');
    return checkpoint;
  }
}

async function lockHead(tx: Transaction, tenantId: string): Promise<Head> {
  const lock = Prisma.sql`SELECT seq::float8, ${selectStart('hash')} FROM audit_heads WHERE tenant_id = ${tenantId}::uuid FOR UPDATE`;
  const [head] = await tx.$queryRaw<Head[]>(lock);
  if (head && (head.seq < 0 || head.seq > MAX_SEQ)) throw new DamagedHeadError();
  if (head) return head;
  await tx.$executeRaw`INSERT INTO audit_heads VALUES (${tenantId}::uuid, 0, ${GENESIS_HASH}) ON CONFLICT DO NOTHING`;
  return lockHead(tx, tenantId);
}

/** A forged entry past the head keeps its number, where a check finds it, and does not stop the chain. */
async function findUnusedSeqs(
  tx: Transaction,
  tenantId: string,
  head: number,
  count: number,
): Promise<number[]> {
  const numbers: number[] = [];
  for (let after = head; numbers.length < count; after += BATCH) {
    const forged = await tx.auditEntry.findMany({
      where: { tenantId, seq: { gt: after, lte: after + BATCH } },
      select: { seq: true },
    });
    const taken = new Set(forged.map(({ seq }) => Number(seq)));
    for (let seq = after + 1; seq <= after + BATCH && numbers.length < count; seq++)
      if (!taken.has(seq)) numbers.push(seq);
  }
  return numbers;
}

/** Returns whether more entries may be waiting. */
async function sealBatch(tx: Transaction, tenantId: string): Promise<boolean> {
  let { seq, hash } = await lockHead(tx, tenantId);
  const unsealed = await tx.$queryRaw<{ id: bigint }[]>`
    SELECT id FROM audit_entries WHERE tenant_id = ${tenantId}::uuid AND seq IS NULL AND ${IS_SEALABLE}
    ORDER BY id LIMIT ${BATCH}`;
  if (unsealed.length === 0) return false;
  const rows = await selectFitting(tx, tenantId, unsealed);
  const numbers = await findUnusedSeqs(tx, tenantId, seq, rows.length);
  const hashes = rows.map((row, index) => {
    seq = numbers[index] ?? 0;
    const entry = readEntry(row);
    // An unreadable row was tampered with, and gets a hash that no check accepts.
    return (hash = entry ? entryHash(hash, { ...entry, seq }) : GENESIS_HASH);
  });
  await tx.$executeRaw`
    UPDATE audit_entries e SET seq = s.seq, hash = s.hash
    FROM unnest(${rows.map(({ id }) => id)}::bigint[], ${numbers}::bigint[], ${hashes}::text[]) s (id, seq, hash)
    WHERE e.tenant_id = ${tenantId}::uuid AND e.id = s.id`;
  await tx.$executeRaw`
    UPDATE audit_heads SET seq = ${seq}, hash = ${hash}, unsigned_since = coalesce(unsigned_since, now())
    WHERE tenant_id = ${tenantId}::uuid`;
  return rows.length < unsealed.length || rows.length === BATCH;
}
