import { Injectable } from '@nestjs/common';
import { PrismaPg } from '@prisma/adapter-pg';
import type pg from 'pg';
import { Config, required } from '#platform/config';
import { Lifecycle, TenantLimiter } from '#platform/process';
import { isRefusedByServer, UnconfirmedWriteError } from './errors.js';
import { PrismaClient, type Prisma } from './generated/client.js';
import { CONNECT_TIMEOUT_MS, openPool, SYSTEM_ROLE, TENANT_ROLE } from './pools.js';

export type Transaction = Prisma.TransactionClient;
export type Statement<Row> = (values: unknown[]) => Promise<Row[]>;

/** Every call waits behind the batch in flight, so a batch that a dead server never answers must time out. */
const WRITE_TIMEOUT_MS = 13_000;
const TRANSACTION_TIMEOUT_MS = 15_000;

const TENANT_CONNECTIONS = 12;
const REUSE_PLANS = { plan_cache_mode: 'force_generic_plan', enable_seqscan: 'off' };

@Injectable()
export class Database {
  /** Sees every tenant. For SQL that Prisma cannot express. */
  readonly pool: pg.Pool;
  /** Sees every tenant. For periodic jobs, and for finding the tenant that a credential belongs to. */
  readonly system: PrismaClient;
  /** Sees every tenant. Only for leases and other signs of life, so that no other query can delay those. */
  readonly heartbeats: pg.Pool;
  private readonly isolated: PrismaClient;
  private readonly tenantPool: pg.Pool;
  private readonly preparedPool: pg.Pool;
  private readonly connections = new TenantLimiter({
    what: 'database queries',
    perTenant: 4,
    total: TENANT_CONNECTIONS,
    maxWaiting: 10_000,
  });

  constructor(config: Config, lifecycle: Lifecycle) {
    const url = required(config, 'databaseUrl');
    const role = SYSTEM_ROLE;
    this.tenantPool = openPool(url, { role: TENANT_ROLE, size: TENANT_CONNECTIONS });
    this.pool = openPool(url, { role, size: 10 });
    this.heartbeats = openPool(url, { role, size: 2, statementTimeoutMs: Math.ceil(config.leaseMs / 4) });
    this.preparedPool = openPool(url, {
      role,
      size: 3,
      statementTimeoutMs: WRITE_TIMEOUT_MS,
      settings: REUSE_PLANS,
    });
    this.system = new PrismaClient({ adapter: new PrismaPg(this.pool) });
    this.isolated = new PrismaClient({ adapter: new PrismaPg(this.tenantPool) });
    const pools = [this.pool, this.heartbeats, this.preparedPool, this.tenantPool];
    lifecycle.onStop('stores', () => Promise.all(pools.map((pool) => pool.end())));
  }

  /**
   * A statement for the batched writers, across tenants, that is not planned anew for each use. A plan made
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

  /**
   * A transaction that can see and change one tenant's rows only. Never run a tool, a request or another
   * such transaction in it: a tenant has only four at a time in each process.
   */
  inTenant<Result>(
    tenantId: string,
    work: (tx: Transaction) => Promise<Result>,
    timeout = TRANSACTION_TIMEOUT_MS,
  ): Promise<Result> {
    return this.connections.run(tenantId, () =>
      this.isolated.$transaction(
        async (tx) => {
          // The role is set with the tenant, so isolation holds even on a session that lost its settings.
          await tx.$executeRaw`
            SELECT set_config('role', ${TENANT_ROLE}, true), set_config('skillyard.tenant', ${tenantId}, true),
              set_config('statement_timeout', ${String(timeout)}, true)`;
          return work(tx);
        },
        { maxWait: CONNECT_TIMEOUT_MS, timeout },
      ),
    );
  }

  /** One statement, isolated like `inTenant`, for large values: Prisma copies each of those several times. */
  queryInTenant<Row extends pg.QueryResultRow>(
    tenantId: string,
    text: string,
    values: unknown[],
  ): Promise<Row[]> {
    return this.connections.run(tenantId, async () => {
      const client = await this.tenantPool.connect();
      try {
        await client.query(`BEGIN; SET LOCAL role = ${TENANT_ROLE}; SET LOCAL statement_timeout = ${TRANSACTION_TIMEOUT_MS};
          SET LOCAL skillyard.tenant = ${client.escapeLiteral(tenantId)}`);
        const { rows } = await client.query<Row>(text, values);
        await client.query('COMMIT');
        client.release();
        return rows;
      } catch (error) {
        client.release(true);
        throw error;
      }
    });
  }

  /** A transaction across tenants. */
  acrossTenants<Result>(
    work: (tx: Transaction) => Promise<Result>,
    timeout = TRANSACTION_TIMEOUT_MS,
  ): Promise<Result> {
    return this.system.$transaction(work, { maxWait: CONNECT_TIMEOUT_MS, timeout });
  }
}
