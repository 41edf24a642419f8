import { Injectable } from '@nestjs/common';
import { PrismaPg } from '@prisma/adapter-pg';
import pg from 'pg';
import { Config, required } from '#config';
import { Lifecycle, log } from '#telemetry';
import { PrismaClient, type Prisma } from './generated/client.js';

export type Transaction = Prisma.TransactionClient;

const CONNECT_TIMEOUT_MS = 3000;
const TRANSACTION_TIMEOUT_MS = 15_000;

function openPool(connectionString: string, role: string): pg.Pool {
  const pool = new pg.Pool({
    connectionString,
    // A frozen process must not hold its locks for ever.
    options: `-c role=${role} -c timezone=UTC -c jit=off -c idle_in_transaction_session_timeout=30s`,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    idleTimeoutMillis: 60_000,
    keepAlive: true,
  });
  pool.on('error', (err) => log.warn({ err }, 'idle database connection lost'));
  // A connection that breaks while checked out fails its query; the event must not end the process.
  pool.on('connect', (client) => client.on('error', () => undefined));
  return pool;
}

@Injectable()
export class Database {
  /** Sees every tenant. For the batched writers and other SQL that Prisma cannot express. */
  readonly pool: pg.Pool;
  /** Sees every tenant. For periodic jobs, and for finding the tenant that a credential belongs to. */
  readonly system: PrismaClient;
  private readonly isolated: PrismaClient;

  constructor(config: Config, lifecycle: Lifecycle) {
    const url = required(config, 'databaseUrl');
    const tenantPool = openPool(url, 'skillyard_tenant');
    this.pool = openPool(url, 'skillyard_system');
    this.system = new PrismaClient({ adapter: new PrismaPg(this.pool) });
    this.isolated = new PrismaClient({ adapter: new PrismaPg(tenantPool) });
    lifecycle.onStop('stores', () => Promise.all([this.pool.end(), tenantPool.end()]));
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
