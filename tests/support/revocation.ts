import pg from 'pg';
import type { Api } from './api.js';
import type { Stack } from './stack.js';
import { until } from './until.js';

/** Revokes a key while its request stores a skill's version. */
export async function revokeWhileStoring(stack: Stack, owner: Api, path: string, body: object) {
  const key = await owner.withKey({ role: 'admin' });
  const lock = new pg.Client(stack.env.SKILLYARD_DATABASE_URL);
  await lock.connect();
  // The lock holds the install back where it stores the version.
  await lock.query('BEGIN');
  const { rows } = await lock.query('SELECT pg_backend_pid() AS pid FROM tenants WHERE id = $1 FOR UPDATE', [
    owner.tenantId,
  ]);
  const install = key.send('POST', path, body);
  try {
    const waiters = `SELECT FROM pg_stat_activity WHERE $1 = ANY (pg_blocking_pids(pid)) AND query LIKE '%skill%'`;
    await until(async () => (await stack.sql(waiters, [rows[0].pid])).length);
    await owner.ok('DELETE', `/v1/keys/${key.keyId}`);
  } finally {
    await lock.end();
  }
  return install;
}
