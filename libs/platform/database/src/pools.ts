import pg from 'pg';
import { log } from '#platform/telemetry';

export const CONNECT_TIMEOUT_MS = 3000;
export const TRANSACTION_TIMEOUT_MS = 15_000;
export const TENANT_ROLE = 'skillyard_tenant';
export const SYSTEM_ROLE = 'skillyard_system';

/** How much longer than the server the client waits, so that a slow statement is known to have been rolled back. */
const REPLY_SLACK_MS = 2000;

interface PoolOptions {
  role: string;
  size: number;
  statementTimeoutMs?: number;
  settings?: Record<string, string>;
}

/** Settings are made by a statement on each new connection: a URL can replace start-up options, and poolers drop them. */
export function openPool(connectionString: string, options: PoolOptions): pg.Pool {
  const { role, size, statementTimeoutMs } = options;
  const settings = {
    role,
    row_security: 'on',
    timezone: 'UTC',
    jit: 'off',
    // A frozen process must not hold its locks for ever.
    idle_in_transaction_session_timeout: '30s',
    ...(statementTimeoutMs && { statement_timeout: String(statementTimeoutMs) }),
    ...options.settings,
  };
  const pool = new pg.Pool({
    connectionString,
    max: size,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    idleTimeoutMillis: 60_000,
    keepAlive: true,
    query_timeout: statementTimeoutMs && statementTimeoutMs + REPLY_SLACK_MS,
    // eslint-disable-next-line @typescript-eslint/no-misused-promises -- The pool awaits it; its types do not say so.
    async onConnect(client) {
      // A connection that breaks while checked out fails its query; the event must not end the process.
      client.on('error', () => undefined);
      await client.query('SELECT set_config(key, value, false) FROM json_each_text($1)', [settings]);
    },
  });
  pool.on('error', (err) => log.warn({ err }, 'idle database connection lost'));
  return pool;
}
