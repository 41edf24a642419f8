import { expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { installEffects } from '../support/counting-skill.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';

const stack = Stack.shared();

async function tablesHolding({ tenantId }: Api, user?: string) {
  const column = user ? 'end_user' : 'tenant_id';
  const tables = await stack.sql(
    `SELECT table_name FROM information_schema.columns WHERE table_schema = 'public' AND column_name = $1`,
    [column],
  );
  const probes = tables.map(
    ({ table_name: name }) =>
      `(SELECT '${name}' AS name FROM ${name} WHERE tenant_id = $1 AND ${column}::text = $2 LIMIT 1)`,
  );
  return (await stack.sql(probes.join(' UNION ALL '), [tenantId, user ?? tenantId]))
    .map(({ name }) => name)
    .sort();
}

test('old calls, artifacts and events expire, and the audit chain still verifies', async () => {
  const admin = await stack.tenant();
  await admin.ok('PUT', '/v1/policy', { tiers: { SAFE: { audited: true } }, rules: [] });
  const old = await admin.call('echo', { message: 'a'.repeat(9000) });
  const recent = await admin.call('echo', { message: 'recent' });
  await stack.sql(
    `UPDATE calls SET created_at = now() - interval '1 day' * CASE id WHEN $1 THEN 31 ELSE 29 END WHERE tenant_id = $2`,
    [old.id, admin.tenantId],
  );
  await stack.sql(`UPDATE events SET at = now() - interval '31 days' WHERE tenant_id = $1`, [admin.tenantId]);

  await until(async () => !(await tablesHolding(admin)).some((name) => /blob|events/.test(name)));
  expect((await admin.get('/v1/calls')).items.map(({ id }: any) => id)).toEqual([recent.id]);
  expect((await admin.get(`/v1/audit?callId=${old.id}`)).items).toHaveLength(2);
  expect(await admin.get('/v1/audit/verify')).toMatchObject({ intact: true });
});

test('an old call stays until its parent has finished', async () => {
  const admin = await stack.tenant();
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'datetime', effect: 'ask' }] });
  const child = await admin.call('echo', { message: 'child' });
  const other = await admin.call('echo', { message: 'other' });
  const parent = await admin.call('datetime', {}, { waitMs: 0 });
  await stack.sql(
    `UPDATE calls SET created_at = now() - interval '31 days', parent_id = CASE id WHEN $1 THEN $3::uuid END
     WHERE id IN ($1, $2)`,
    [child.id, other.id, parent.id],
  );
  const isGone = async ({ id }: any) =>
    (await stack.sql('SELECT FROM calls WHERE id = $1', [id])).length === 0;

  await until(() => isGone(other));
  expect(await isGone(child)).toBe(false);
  await admin.ok('POST', `/v1/calls/${parent.id}/cancel`);
  await until(() => isGone(child));
});

test("deleting a user removes that user's things and no one else's", async () => {
  const admin = await stack.tenant();
  const ada = await admin.withKey({ user: 'ada' });
  for (const user of ['ada', 'bob']) {
    await admin.ok('PUT', '/v1/secrets/TOKEN', { value: 'value', user });
    await admin.call('write_file', { path: 'note.txt', content: user }, { user });
  }
  await admin.ok('DELETE', '/v1/users/ada');
  expect(await tablesHolding(admin, 'ada')).toEqual([]);
  expect(await tablesHolding(admin, 'bob')).toEqual([
    'calls',
    'events',
    'secrets',
    'workspace_mounts',
    'workspaces',
  ]);
  expect((await ada.send('GET', '/v1/me')).status).toBe(401);
  expect((await admin.send('GET', '/v1/files/note.txt?user=ada')).status).toBe(404);
  expect(await admin.get('/v1/files/note.txt?user=bob')).toBe('bob');
});

test('P4: an erasure whose audit entry cannot be written revokes and cancels nothing', async () => {
  const admin = await stack.tenant();
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'datetime', effect: 'ask' }] });
  const ada = await admin.withKey({ user: 'ada' });
  const held = await ada.call('datetime', {}, { waitMs: 0 });
  await stack.sql(
    `ALTER TABLE audit_entries ADD CONSTRAINT refuse_erasure CHECK (tenant_id <> '${admin.tenantId}' OR action NOT LIKE '%.deleted') NOT VALID`,
  );
  const replies = [
    await admin.send('DELETE', '/v1/users/ada'),
    await stack.operator.send('DELETE', `/v1/tenants/${admin.tenantId}`),
  ];
  await stack.sql('ALTER TABLE audit_entries DROP CONSTRAINT refuse_erasure');
  expect(replies.map(({ status }) => status)).toEqual([500, 500]);
  expect((await ada.get(`/v1/calls/${held.id}`)).status).toBe('awaiting_approval');
  expect((await admin.get('/v1/keys')).items.map(({ revokedAt }: any) => revokedAt)).toEqual([null, null]);
});

test('deleting a tenant stops its calls and leaves only its audit chain, which the operator can export', async () => {
  const admin = await stack.tenant();
  const effects = await installEffects(admin);
  await admin.ok('PUT', '/v1/secrets/TOKEN', { value: 'value' });
  await effects.start('running');
  await stack.operator.ok('DELETE', `/v1/tenants/${admin.tenantId}`);

  await until(() => effects.held.size === 0);
  expect((await tablesHolding(admin)).filter((name) => !name.startsWith('audit_'))).toEqual([]);
  expect((await admin.send('GET', '/v1/me')).status).toBe(401);
  const chain = await stack.operator.get(`/v1/tenants/${admin.tenantId}/audit`);
  expect(chain).toContain('tenant.deleted');
  expect((await runCli(['audit', 'verify', '-'], {}, chain)).code).toBe(0);
});

test("old skill versions are pruned, but for each skill's newest 20 and those that a rollback can reach", async () => {
  const admin = await stack.tenant();
  const install = (text: string) =>
    admin.install({ 'SKILL.md': `---\nname: notes\ndescription: Notes.\n---\n${text}` });
  const [first, current] = [await install('First.'), await install('Second.')];
  await stack.sql(`UPDATE skill_versions SET created_at = now() - interval '1 year' WHERE tenant_id = $1`, [
    admin.tenantId,
  ]);
  await stack.sql(
    `INSERT INTO skill_versions (tenant_id, digest, name, model, created_by, created_at)
     SELECT tenant_id, 'unused-' || age, name, model, created_by, now() - (40 + age) * interval '1 day'
     FROM skill_versions, generate_series(1, 23) age WHERE tenant_id = $1 AND digest = $2`,
    [admin.tenantId, first.digest],
  );
  const digests = async () =>
    (await stack.sql('SELECT digest FROM skill_versions WHERE tenant_id = $1', [admin.tenantId])).map(
      ({ digest }) => digest,
    );
  await until(async () => (await digests()).length === 22);
  expect(await digests()).toEqual(expect.arrayContaining([first.digest, current.digest, 'unused-20']));
});
