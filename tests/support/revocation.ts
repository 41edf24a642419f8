import pg from 'pg';
import type { Api } from './api.js';
import type { Stack } from './stack.js';
import { until } from './until.js';

/** Holds a request back where it needs a row, and does `meanwhile` before it goes on. */
export async function holdAtRow<Reply>(
  stack: Stack,
  row: { table: string; id: string; statement: string },
  request: () => Promise<Reply>,
  meanwhile: () => Promise<unknown>,
) {
  const lock = new pg.Client(stack.env.SKILLYARD_DATABASE_URL);
  await lock.connect();
  await lock.query('BEGIN');
  const { rows } = await lock.query(
    `SELECT pg_backend_pid() AS pid FROM ${row.table} WHERE id = $1 FOR UPDATE`,
    [row.id],
  );
  const reply = request();
  try {
    const waiters = `SELECT FROM pg_stat_activity WHERE $1 = ANY (pg_blocking_pids(pid)) AND query LIKE $2`;
    await until(async () => (await stack.sql(waiters, [rows[0].pid, row.statement])).length);
    await meanwhile();
  } finally {
    await lock.end();
  }
  return reply;
}

/** Revokes a key while its request stores a skill's version. */
export async function revokeWhileStoring(stack: Stack, owner: Api, path: string, body: object) {
  const key = await owner.withKey({ role: 'admin' });
  return holdAtRow(
    stack,
    { table: 'tenants', id: owner.tenantId, statement: '%skill%' },
    () => key.send('POST', path, body),
    () => owner.ok('DELETE', `/v1/keys/${key.keyId}`),
  );
}
