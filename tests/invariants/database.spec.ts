import 'reflect-metadata';
import { randomUUID } from 'node:crypto';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Database } from '../../libs/platform/database/src/database.js';
import { migrate } from '../../libs/platform/database/src/migrate.js';
import { PLATFORM_TENANT } from '../../libs/shared/contracts/src/index.js';
import { newDatabase, query, Stack, uniqueName } from '../support/stack.js';

const stack = Stack.shared();
const names = (rows: any[]) => rows.map(({ relname }) => relname).sort();
const TABLES = `pg_class c WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace`;
const HAS_TENANT = `EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'tenant_id')`;

test('P5: every table is under a forced tenant policy, but for those that hold no tenant data', async () => {
  const open = await stack.sql(
    `SELECT relname FROM ${TABLES} AND NOT (relrowsecurity AND relforcerowsecurity
       AND EXISTS (SELECT FROM pg_policy WHERE polrelid = c.oid AND polname = 'own_tenant'))`,
  );
  expect(names(open)).toEqual(['installation', 'loose_objects', 'migrations', 'oauth_records', 'workers']);
});

test('every tenant table goes with its tenant, but for the audit chain', async () => {
  const kept = await stack.sql(
    `SELECT relname FROM ${TABLES} AND ${HAS_TENANT}
       AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND confdeltype = 'c')`,
  );
  expect(names(kept)).toEqual(['audit_checkpoints', 'audit_entries', 'audit_heads']);
});

test("P5: the request role sees only its transaction's tenant", async () => {
  const [mine, theirs] = [await stack.tenant(), await stack.tenant()];
  const asTenant = (id: string, sql: string) =>
    query(
      `${stack.env.SKILLYARD_DATABASE_URL}&options=${encodeURIComponent(`-c role=skillyard_tenant -c skillyard.tenant=${id}`)}`,
      sql,
    );
  expect(await asTenant(mine.tenantId, 'SELECT DISTINCT tenant_id FROM api_keys')).toEqual([
    { tenant_id: mine.tenantId },
  ]);
  expect(await asTenant('', 'SELECT * FROM api_keys')).toEqual([]);
  await expect(
    asTenant(mine.tenantId, `UPDATE api_keys SET tenant_id = '${theirs.tenantId}'`),
  ).rejects.toThrow('row-level security');
});

test("P5: a tenant's reads of the platform's rows leave the platform its connections", async () => {
  let stop = () => Promise.resolve();
  const config: any = { databaseUrl: stack.env.SKILLYARD_DATABASE_URL, leaseMs: 30_000 };
  const database = new Database(config, { onStop: (_: string, work: any) => (stop = work) } as any);
  const [reader, released] = [randomUUID(), Promise.withResolvers<undefined>()];
  const reads = Array.from({ length: 20 }, () =>
    database.readFor(reader, PLATFORM_TENANT, async (tx) => {
      await released.promise;
      return (await tx.tenant.findMany()).map(({ id }) => id);
    }),
  );
  expect(await database.inTenant(PLATFORM_TENANT, (tx) => tx.tenant.count())).toBe(1);
  released.resolve(undefined);
  expect(await Promise.all(reads)).toEqual(Array(20).fill([PLATFORM_TENANT]));
  await stop();
});

test.each(['skillyard_tenant', 'skillyard_system'])(
  'P4: %s cannot rewrite or delete the audit chain',
  async (role) => {
    const admin = await stack.tenant();
    await admin.get('/v1/audit/checkpoint');
    const url = `${stack.env.SKILLYARD_DATABASE_URL}&options=${encodeURIComponent(`-c role=${role} -c skillyard.tenant=${admin.tenantId}`)}`;
    for (const sql of [
      'DELETE FROM audit_entries',
      `UPDATE audit_entries SET action = 'x'`,
      'DELETE FROM audit_checkpoints',
      'TRUNCATE audit_entries',
    ]) {
      await expect(query(url, sql)).rejects.toThrow('permission denied');
    }
    await query(url, `UPDATE audit_entries SET hash = 'x' WHERE tenant_id = '${admin.tenantId}'`).catch(
      () => undefined,
    );
    expect(await admin.get('/v1/audit/verify')).toMatchObject({ intact: true, entries: 2 });
  },
);

test("a first-release worker's sandbox heartbeat keeps it alive in the registry, where it offers nothing", async () => {
  const id = randomUUID();
  const url = `${stack.env.SKILLYARD_DATABASE_URL}&options=${encodeURIComponent('-c role=skillyard_system')}`;
  for (const seconds of [0, 60])
    await query(
      url,
      `INSERT INTO sandbox_owners VALUES ('${id}', now() + interval '${seconds} s')
       ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until`,
    );
  expect(
    await stack.sql(
      `DELETE FROM workers WHERE id = $1 AND alive_until > now() RETURNING offer -> 'lanes' AS lanes`,
      [id],
    ),
  ).toEqual([{ lanes: [] }]);
});

test('migrations run once from several processes, without a superuser, and an older build refuses a newer database', async () => {
  const [owner, database] = [uniqueName('owner'), uniqueName('db')];
  const asSuperuser = await newDatabase(database);
  await query(
    asSuperuser,
    `CREATE ROLE ${owner} LOGIN CREATEROLE; ALTER DATABASE ${database} OWNER TO ${owner}`,
  );
  await query(asSuperuser, `GRANT skillyard_tenant, skillyard_system TO ${owner}`);
  const url = asSuperuser.replace('//skillyard@', `//${owner}@`);
  await Promise.all([migrate(url), migrate(url), migrate(url)]);
  expect(await query(url, 'SELECT name FROM migrations')).toHaveLength(
    readdirSync('prisma/migrations').length,
  );

  const newer = mkdtempSync(join(tmpdir(), 'skillyard-newer-'));
  cpSync('prisma/migrations', newer, { recursive: true });
  mkdirSync(join(newer, '9999_future'));
  writeFileSync(join(newer, '9999_future/migration.sql'), 'SELECT 1');
  await migrate(url, newer);
  rmSync(newer, { recursive: true });
  await expect(migrate(url)).rejects.toThrow('newer Skillyard');
});
