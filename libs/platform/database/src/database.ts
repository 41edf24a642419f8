import { Injectable } from '@nestjs/common';
import { PrismaPg } from '@prisma/adapter-pg';
import type pg from 'pg';
import { Config, required } from '#platform/config';
import { Lifecycle, TenantLimiter } from '#platform/process';
import { PrismaClient, type Prisma } from './generated/client.js';
import { CONNECT_TIMEOUT_MS, openPool, TENANT_ROLE, TRANSACTION_TIMEOUT_MS } from './pools.js';
import { DatabaseOutageError, isDatabaseOutage } from './errors.js';
import { AllTenants } from './all-tenants.js';

export type Transaction = Prisma.TransactionClient;

const TENANT_CONNECTIONS = 12;

/**
 * The first key of a shared advisory lock that each tenant's transaction holds. It blocks nothing, and shows in
 * `pg_locks` whose transaction it is.
 */
export const TENANT_LOCK = 20_250_002;
/** That lock's second key, from the SQL text of a tenant's id. */
export const toTenantLockKey = (tenantId: string): string =>
  `(hashtext(${tenantId}::uuid::text) & 2147483647)`;

// The role is set with the tenant, so isolation holds even on a session that lost its settings.
const enterTenant = (tenantId: string, timeoutMs: string): string => `
  SELECT set_config('role', '${TENANT_ROLE}', true), set_config('skillyard.tenant', ${tenantId}, true),
    set_config('statement_timeout', ${timeoutMs}, true),
    pg_advisory_xact_lock_shared(${TENANT_LOCK}, ${toTenantLockKey(tenantId)})`;

@Injectable()
export class Database {
  /** Only for the files that `tools/eslint/database.js` lists. Use `inTenant` when the tenant is known. */
  readonly allTenants: AllTenants;
  private readonly isolated: PrismaClient;
  private readonly tenantPool: pg.Pool;
  private readonly connections = new TenantLimiter({
    what: 'database queries',
    perTenant: 4,
    total: TENANT_CONNECTIONS,
    maxWaiting: 10_000,
  });

  constructor(config: Config, lifecycle: Lifecycle) {
    const url = required(config, 'databaseUrl');
    this.allTenants = new AllTenants(url, config.leaseMs);
    this.tenantPool = openPool(url, { role: TENANT_ROLE, size: TENANT_CONNECTIONS });
    this.isolated = new PrismaClient({ adapter: new PrismaPg(this.tenantPool) });
    lifecycle.onStop('stores', () => Promise.all([this.allTenants.close(), this.tenantPool.end()]));
  }

  async ping(): Promise<void> {
    await this.allTenants.pool.query('SELECT 1');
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
    return this.useConnection(tenantId, () => this.transact(tenantId, work, timeout));
  }

  /**
   * `inTenant` for the rows of `owner`, on one of the connections of the tenant that asks. Every catalog needs the
   * platform's own connections, so tenants' reads of shared skills must not queue for them.
   */
  readFor<Result>(
    reader: string,
    owner: string,
    read: (tx: Transaction) => Promise<Result>,
  ): Promise<Result> {
    return this.useConnection(reader, () => this.transact(owner, read, TRANSACTION_TIMEOUT_MS));
  }

  /**
   * One statement, isolated like `inTenant`. For plain SQL, and for large values, which Prisma copies several times.
   * `reader` is as in `readFor`.
   */
  queryInTenant<Row extends pg.QueryResultRow>(
    tenantId: string,
    text: string,
    values: unknown[],
    reader = tenantId,
  ): Promise<Row[]> {
    return this.useConnection(reader, async () => {
      const client = await this.tenantPool.connect();
      try {
        await client.query(
          `BEGIN; ${enterTenant(client.escapeLiteral(tenantId), `'${TRANSACTION_TIMEOUT_MS}'`)}`,
        );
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

  private transact<Result>(
    tenantId: string,
    work: (tx: Transaction) => Promise<Result>,
    timeout: number,
  ): Promise<Result> {
    return this.isolated.$transaction(
      async (tx) => {
        await tx.$executeRawUnsafe(enterTenant('$1::text', '$2'), tenantId, String(timeout));
        return work(tx);
      },
      { maxWait: CONNECT_TIMEOUT_MS, timeout },
    );
  }

  private async useConnection<Result>(tenantId: string, work: () => Promise<Result>): Promise<Result> {
    try {
      return await this.connections.run(tenantId, work);
    } catch (error) {
      throw isDatabaseOutage(error) ? new DatabaseOutageError(error) : error;
    }
  }
}

/** Within `inTenant`, locks the tenant's row until the transaction ends. */
export async function lockTenant(tx: Transaction): Promise<void> {
  await tx.$executeRaw`SELECT FROM tenants FOR NO KEY UPDATE`;
}

/** Takes the tenant's lock of that name until the transaction ends, so that a count under it stays true. */
export async function lockForTenant(tx: Transaction, name: string, tenantId: string): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext(${name}), hashtext(${tenantId}))`;
}
