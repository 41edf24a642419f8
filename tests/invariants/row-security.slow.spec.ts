import { expect, test } from '@jest/globals';
import { assertSessionsAreKept } from '../../libs/platform/database/src/isolation.js';
import { migrate } from '../../libs/platform/database/src/migrate.js';
import { describeIf } from '../support/needs.js';
import { hasPgBouncer, startPgBouncer } from '../support/pgbouncer.js';
import { newDatabase, query, Stack } from '../support/stack.js';

const startGateway = (url: string) => Stack.start({ SKILLYARD_DATABASE_URL: url }, { workers: 0 });

async function expectTenantsApart(url: string) {
  const stack = await Stack.start({ SKILLYARD_DATABASE_URL: url, SKILLYARD_WORKER_LANES: 'in-process' });
  try {
    const [mine, theirs] = [await stack.tenant(), await stack.tenant()];
    await theirs.install({ 'SKILL.md': '---\nname: private\ndescription: Theirs.\n---\nText.' });
    const call = await theirs.call('echo', { message: 'hello' });
    expect(call.status).toBe('succeeded');
    expect((await theirs.get('/v1/skills')).items).toHaveLength(1);
    expect((await mine.get('/v1/skills')).items).toEqual([]);
    expect((await mine.get('/v1/keys')).items).toHaveLength(1);
    expect(
      Math.abs(Date.parse((await theirs.get(`/v1/calls/${call.id}`)).createdAt) - Date.now()),
    ).toBeLessThan(600_000);
  } finally {
    await stack.stop();
  }
}

test('P5: tenants stay apart whatever options the URL carries', async () => {
  const options = '-c statement_timeout=60s -c role=skillyard -c row_security=off -c timezone=Asia/Tokyo';
  await expectTenantsApart(`${await newDatabase()}&options=${encodeURIComponent(options)}`);
});

test.each([
  ['ALTER TABLE secrets DISABLE ROW LEVEL SECURITY', 'row security is off for the table secrets'],
  [
    'CREATE POLICY reports ON calls USING (true)',
    'the policy reports on the table calls applies to skillyard_tenant',
  ],
  ['ALTER POLICY own_tenant ON tenants USING (true)', 'a tenant that does not exist can see'],
  ['ALTER POLICY own_tenant ON secrets USING (true)', 'own_tenant on the table secrets was changed'],
  ['ALTER POLICY own_tenant ON calls WITH CHECK (true)', 'own_tenant on the table calls was changed'],
])('P5: without row security it refuses to start and says why: %s', async (change, reason) => {
  const url = await newDatabase();
  await migrate(url);
  await query(url, change);
  await expect(startGateway(url)).rejects.toThrow(reason);
});

describeIf(hasPgBouncer, 'pgbouncer is not installed')('through PgBouncer', () => {
  test('P5: in session mode, tenants stay apart', async () => {
    const pooler = await startPgBouncer(await newDatabase(), 'session');
    await expectTenantsApart(pooler.url).finally(pooler.stop);
  });

  test('P5: a transaction pooler that rotates its servers is refused, however many are idle', async () => {
    const { url, stop } = await startPgBouncer(await newDatabase(), 'transaction', 'server_round_robin = 1');
    try {
      for (const length of [1, 2, 3]) {
        await Promise.all(Array.from({ length }, () => query(url, 'SELECT pg_sleep(0.6)')));
        await expect(assertSessionsAreKept(url)).rejects.toThrow('session mode');
      }
    } finally {
      await stop();
    }
  });

  test('P5: in transaction mode, it refuses to start and touches nothing', async () => {
    const url = await newDatabase();
    const pooler = await startPgBouncer(url, 'transaction');
    await expect(startGateway(pooler.url).finally(pooler.stop)).rejects.toThrow('session mode');
    expect(await query(url, `SELECT to_regclass('migrations') AS name`)).toEqual([{ name: null }]);
  });
});
