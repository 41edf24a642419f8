import { PrismaPg } from '@prisma/adapter-pg';
import type pg from 'pg';
import { isRefusedByServer, UnconfirmedWriteError } from './errors.js';
import { PrismaClient, type Prisma } from './generated/client.js';
import { CONNECT_TIMEOUT_MS, openPool, SYSTEM_ROLE, TRANSACTION_TIMEOUT_MS } from './pools.js';

export type Statement<Row> = (values: unknown[]) => Promise<Row[]>;

/** Every call waits behind the batch in flight, so a batch that a dead server never answers must time out. */
const WRITE_TIMEOUT_MS = 13_000;
const REUSE_PLANS = { plan_cache_mode: 'force_generic_plan', enable_seqscan: 'off' };

/** Access that sees every tenant's rows: only a statement's own conditions keep tenants apart. */
export class AllTenants {
  /** For SQL that Prisma cannot express. */
  readonly pool: pg.Pool;
  readonly prisma: PrismaClient;
  /** Only for leases and other signs of life, so that no other query can delay those. */
  readonly heartbeats: pg.Pool;
  private readonly preparedPool: pg.Pool;

  constructor(url: string, leaseMs: number) {
    const role = SYSTEM_ROLE;
    this.pool = openPool(url, { role, size: 10 });
    this.heartbeats = openPool(url, { role, size: 2, statementTimeoutMs: Math.ceil(leaseMs / 4) });
    this.preparedPool = openPool(url, {
      role,
      size: 3,
      statementTimeoutMs: WRITE_TIMEOUT_MS,
      settings: REUSE_PLANS,
    });
    this.prisma = new PrismaClient({ adapter: new PrismaPg(this.pool) });
  }

  /**
   * A statement for the batched writers that is not planned anew for each use. A plan made
   * for a near-empty table may not suit a full one, so it is replaced whenever the rows handled have doubled.
   */
  prepare<Row extends pg.QueryResultRow>(name: string, text: string): Statement<Row> {
    let handled = 1;
    return async (values) => {
      const generation = Math.floor(Math.log2(handled));
      const client = await this.preparedPool.connect();
      try {
        const { rows } = await client.query<Row>({ name: `${name}-${generation}`, text, values });
        handled += rows.length;
        client.release();
        return rows;
      } catch (error) {
        client.release(true);
        throw isRefusedByServer(error) ? error : new UnconfirmedWriteError(error);
      }
    };
  }

  transaction<Result>(work: (tx: Prisma.TransactionClient) => Promise<Result>): Promise<Result> {
    return this.prisma.$transaction(work, { maxWait: CONNECT_TIMEOUT_MS, timeout: TRANSACTION_TIMEOUT_MS });
  }

  async close(): Promise<void> {
    await Promise.all([this.pool, this.heartbeats, this.preparedPool].map((pool) => pool.end()));
  }
}
