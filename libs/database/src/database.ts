import { Injectable } from '@nestjs/common';
import { PrismaPg } from '@prisma/adapter-pg';
import pg from 'pg';
import { Config, required } from '#config';
import { Lifecycle, log } from '#telemetry';
import { PrismaClient, type Prisma } from './generated/client.js';

export type Transaction = Prisma.TransactionClient;
export type Statement<Row> = (values: unknown[]) => Promise<Row[]>;

const CONNECT_TIMEOUT_MS = 3000;
/** Every call waits behind the batch in flight, so one that a dead server never answers must end. */
const WRITE_TIMEOUT_MS = 15_000;
const TRANSACTION_TIMEOUT_MS = 15_000;

const REUSE_PLANS = '-c plan_cache_mode=force_generic_plan -c enable_seqscan=off';

function openPool(connectionString: string, role: string, { isForWriters = false } = {}): pg.Pool {
  const settings = isForWriters ? REUSE_PLANS : '';
  const pool = new pg.Pool({
    connectionString,
    // A frozen process must not hold its locks for ever.
    options: `-c role=${role} -c timezone=UTC -c jit=off -c idle_in_transaction_session_timeout=30s ${settings}`,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    idleTimeoutMillis: 60_000,
    keepAlive: true,
    query_timeout: isForWriters ? WRITE_TIMEOUT_MS : undefined,
  });
  pool.on('error', (err) => log.warn({ err }, 'idle database connection lost'));
  // A connection that breaks while checked out fails its query; the event must not end the process.
  pool.on('connect', (client) => client.on('error', () => undefined));
  return pool;
}

@Injectable()
export class Database {
  /** Sees every tenant. For SQL that Prisma cannot express. */
  readonly pool: pg.Pool;
  /** Sees every tenant. For periodic jobs, and for finding the tenant that a credential belongs to. */
  readonly system: PrismaClient;
  private readonly isolated: PrismaClient;
  private readonly preparedPool: pg.Pool;

  constructor(config: Config, lifecycle: Lifecycle) {
    const url = required(config, 'databaseUrl');
    const tenantPool = openPool(url, 'skillyard_tenant');
    this.pool = openPool(url, 'skillyard_system');
    this.preparedPool = openPool(url, 'skillyard_system', { isForWriters: true });
    this.system = new PrismaClient({ adapter: new PrismaPg(this.pool) });
    this.isolated = new PrismaClient({ adapter: new PrismaPg(tenantPool) });
    lifecycle.onStop('stores', () =>
      Promise.all([this.pool.end(), this.preparedPool.end(), tenantPool.end()]),
    );
  }

  /**
   * A statement for the batched writers, across tenants, that is not planned anew for each use. A plan made
   * for a near-empty table may not suit a full one, so it is replaced whenever the rows handled have doubled.
   */
  prepare<Row extends pg.QueryResultRow>(name: string, text: string): Statement<Row> {
    let handled = 1;
    return async (values) => {
      const generation = Math.floor(Math.log2(handled));
      const { rows } = await this.preparedPool.query<Row>({ name: `${name}-${generation}`, text, values });
      handled += rows.length;
      return rows;
    };
  }

  /** A transaction that can see and change one tenant's rows only. Never run a tool or a request in one. */
  inTenant<Result>(
    tenantId: string,
    work: (tx: Transaction) => Promise<Result>,
    timeout = TRANSACTION_TIMEOUT_MS,
  ): Promise<Result> {
    return this.isolated.$transaction(
      async (tx) => {
        await tx.$executeRaw`SELECT set_config('skillyard.tenant', ${tenantId}, true)`;
        return work(tx);
      },
      { maxWait: CONNECT_TIMEOUT_MS, timeout },
    );
  }

  /** A transaction across tenants. */
  acrossTenants<Result>(
    work: (tx: Transaction) => Promise<Result>,
    timeout = TRANSACTION_TIMEOUT_MS,
  ): Promise<Result> {
    return this.system.$transaction(work, { maxWait: CONNECT_TIMEOUT_MS, timeout });
  }
}
