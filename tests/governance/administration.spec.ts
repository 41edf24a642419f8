import { expect, test } from '@jest/globals';
import { httpSkill } from '../marketplace/publisher.js';
import type { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { useScriptedModel } from '../support/model.js';
import { Stack } from '../support/stack.js';
import { holdAtRow } from '../support/revocation.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

const stack = Stack.shared();
const cli = ({ url, key }: Api, ...args: string[]) =>
  runCli(args, { SKILLYARD_URL: url, SKILLYARD_KEY: key });
const TASK = { kind: 'task', name: 'clock', tool: 'datetime', repeat: '2h' };

test('the CLI changes only what it is told of a key or a webhook', async () => {
  const admin = await stack.tenant();
  const { keyId } = await admin.withKey({ name: 'bot', tools: ['echo'], expiresAt: '2999-01-01T00:00:00Z' });
  const changeKey = async (...flags: string[]) => (await cli(admin, 'key', 'change', keyId, ...flags)).stdout;
  expect(await changeKey('--max-tier', 'safe', '--never-expires')).toBe(
    'bot may call echo, up to SAFE, with no expiry.\n',
  );
  expect(await changeKey('--all-tools')).toBe('bot may call all tools, up to SAFE, with no expiry.\n');

  const webhook = { url: 'http://127.0.0.1:1/', types: ['draft.created'], headers: { token: 'a' } };
  const { id } = await admin.ok('POST', '/v1/webhooks', webhook);
  await cli(admin, 'webhook', 'change', id, '--format', 'slack', '--clear-headers');
  expect((await admin.get('/v1/webhooks')).items).toMatchObject([
    { types: webhook.types, format: 'slack', headerNames: [] },
  ]);
});

test("a key's agents and schedules end when it is revoked or expires, before any comes due", async () => {
  const admin = await stack.tenant();
  const [revoked, expired] = [await admin.withKey({ role: 'admin' }), await admin.withKey({ role: 'admin' })];
  expect((await cli(revoked, 'agent', 'create', 'one', '--tool', 'shell')).stderr).toContain('above this');
  expect((await cli(revoked, 'schedule', 'task', 'clock', '--tool', 'datetime', '--repeat', '2h')).code).toBe(
    0,
  );
  await expired.ok('POST', '/v1/agents', { name: 'two' });
  await expired.ok('POST', '/v1/schedules', { kind: 'reminder', text: 'Tea', at: 'in 2 hours' });
  await admin.ok('POST', '/v1/agents', { name: 'three' });
  expect((await admin.send('POST', '/v1/schedules', TASK)).status).toBe(409);

  expect((await cli(revoked, 'key', 'revoke', revoked.keyId)).stdout).toBe(
    'Revoked. Agents ended: 1. Schedules stopped: 1.\n',
  );
  await stack.sql('UPDATE api_keys SET expires_at = now() WHERE $1 IN (id, parent_id)', [expired.keyId]);
  const ended = { endedAt: expect.any(String) };
  expect((await admin.get('/v1/agents')).items).toMatchObject([{ endedAt: null }, ended, ended]);
  const again = await admin.ok('POST', '/v1/schedules', TASK);
  const stopped = { status: 'stopped', nextAt: null, lastError: expect.stringContaining('revoked') };
  expect((await admin.get('/v1/schedules?status=stopped')).items).toMatchObject([stopped, stopped]);
  expect((await admin.get('/v1/schedules?status=active')).items).toEqual([again]);
});

test.each([
  ['revoked', 'DELETE', undefined],
  ['narrowed', 'PATCH', { tools: ['echo'] }],
])('a sub-agent that is created while its creator is %s gets no working key', async (_, method, patch) => {
  const admin = await stack.tenant();
  const creator = await admin.withKey({ role: 'admin' });
  const listWorkingKeys = () =>
    stack.sql('SELECT FROM api_keys WHERE parent_id = $1 AND revoked_at IS NULL', [creator.keyId]);
  let isChanged = false;
  await holdAtRow(
    stack,
    { table: 'tenants', id: admin.tenantId, statement: '%api_keys%' },
    () => creator.send('POST', '/v1/agents', { name: 'late' }),
    () => {
      void admin.ok(method, `/v1/keys/${creator.keyId}`, patch).then(() => (isChanged = true));
      const waiting = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
      return until(async () => isChanged || (await stack.sql(waiting)).length > 1);
    },
  );
  await until(() => isChanged);
  expect(await listWorkingKeys()).toEqual([]);
});

test('sub-agents that are created at once do not pass the cap', async () => {
  const admin = await stack.tenant();
  await stack.sql(
    `INSERT INTO agents (tenant_id, id, key_id, end_user, name, status, profile)
     SELECT $1, gen_random_uuid(), $2, '', n, 'active', '{}' FROM generate_series(1, 999) n`,
    [admin.tenantId, (await admin.get('/v1/me')).keyId],
  );
  const replies = await Promise.all([...'abcd'].map((name) => admin.send('POST', '/v1/agents', { name })));
  expect(replies.map(({ status }) => status).sort()).toEqual([201, 409, 409, 409]);
});

test('a sub-agent is archived while another of its name is created, and neither request deadlocks', async () => {
  const admin = await stack.tenant();
  const { id } = await admin.ok('POST', '/v1/agents', { name: 'twin' });
  let archiving;
  const created = await holdAtRow(
    stack,
    { table: 'tenants', id: admin.tenantId, statement: '%api_keys%' },
    () => admin.send('POST', '/v1/agents', { name: 'twin' }),
    () => {
      archiving = admin.send('PATCH', `/v1/agents/${id}`, { status: 'archived' });
      const waiting = `SELECT FROM pg_locks WHERE NOT granted AND objid = hashtext($1)::oid`;
      return until(async () => (await stack.sql(waiting, [admin.tenantId])).length);
    },
  );
  expect([created, await archiving]).toMatchObject([{ status: 409 }, { status: 200 }]);
});

test('a user is deleted while their key is narrowed, and neither request deadlocks', async () => {
  const admin = await stack.tenant();
  const key = await admin.withKey({ role: 'admin', user: 'ada' });
  const first = await key.ok('POST', '/v1/agents', { name: 'first' });
  // Whether Postgres reads by id or as stored, it now meets a sub-agent's key before its creator's.
  const id = '00000000-0000-7000-8000-000000000001';
  await stack.sql(
    `INSERT INTO api_keys (tenant_id, id, hash, name, role, max_tier, tools, end_user, parent_id)
     SELECT tenant_id, $2, gen_random_uuid(), name, role, max_tier, tools, end_user, parent_id FROM api_keys WHERE id = $1`,
    [first.keyId, id],
  );
  await admin.ok('PATCH', `/v1/keys/${key.keyId}`, {});
  let deleting;
  const narrowed = await holdAtRow(
    stack,
    { table: 'api_keys', id: first.keyId, statement: '%api_keys%' },
    () => admin.send('PATCH', `/v1/keys/${key.keyId}`, { tools: ['echo'] }),
    () => {
      deleting = admin.send('DELETE', '/v1/users/ada');
      const waiting = `SELECT FROM pg_locks WHERE objid = (hashtext($1) & 2147483647)::oid AND mode = 'ShareLock'
        AND cardinality(pg_blocking_pids(pid)) > 0`;
      return until(async () => (await stack.sql(waiting, [admin.tenantId])).length > 1);
    },
  );
  expect([narrowed, await deleting]).toMatchObject([{ status: 200 }, { status: 204 }]);
});

test.each([`revoked_at = now()`, `max_tier = 'SAFE'`])(
  'a key makes no sub-agent from cached rights after %s',
  async (change) => {
    const creator = await (await stack.tenant()).withKey({ role: 'admin' });
    await creator.get('/v1/me');
    await stack.sql(`UPDATE api_keys SET ${change} WHERE id = $1`, [creator.keyId]);
    const { status } = await creator.send('POST', '/v1/agents', { name: 'late', maxTier: 'CONTROLLED' });
    expect([401, 403]).toContain(status);
  },
);

test("a task names the held call that it waits for, its own or its run's", async () => {
  const admin = await stack.tenant();
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'datetime', effect: 'ask' }] });
  await useScriptedModel(admin, () => [['datetime', {}]]);
  for (const work of [
    { name: 'call', tool: 'datetime' },
    { name: 'run', instruction: 'Look at the clock' },
  ]) {
    const { id } = await admin.ok('POST', '/v1/schedules', { kind: 'task', at: 'in 2 hours', ...work });
    await stack.sql('UPDATE schedules SET due_at = now() WHERE id = $1', [id]);
    const held = await until(async () => (await admin.get(`/v1/schedules/${id}`)).heldCallId);
    expect(await admin.get(`/v1/calls/${held}`)).toMatchObject({
      tool: 'datetime',
      status: 'awaiting_approval',
    });
  }
});

test('a new schedule is refused at the field that is wrong, and keeps to the rights of its key', async () => {
  const admin = await stack.tenant();
  const blamed = async (change: object) =>
    (await admin.send('POST', '/v1/schedules', { ...TASK, ...change })).body.issues.map(
      ({ path }: any) => path,
    );
  expect(await blamed({ repeat: 'often' })).toEqual(['repeat']);
  expect(await blamed({ at: 'soonish' })).toEqual(['at']);
  expect(await blamed({ repeat: undefined })).toEqual(['at']);
  expect(await blamed({ timeZone: 'Mars' })).toEqual(['timeZone']);
  expect(await blamed({ tool: undefined })).toEqual(['tool']);
  expect(await blamed({ tool: 'calculate' })).toEqual(['args.expression']);

  const narrow = await admin.withKey({ role: 'admin', user: 'ada', tools: ['datetime'] });
  expect((await narrow.ok('POST', '/v1/schedules', TASK)).user).toBe('ada');
  expect(await narrow.ok('POST', '/v1/agents', { name: 'a' })).toMatchObject({
    user: 'ada',
    tools: ['datetime'],
  });
  expect((await narrow.send('POST', '/v1/schedules', { ...TASK, user: 'bob' })).status).toBe(403);
  expect((await narrow.send('POST', '/v1/agents', { name: 'b', user: 'bob' })).status).toBe(403);
  expect((await narrow.send('POST', '/v1/schedules', { ...TASK, tool: 'echo' })).body.code).toBe(
    'tool_not_allowed',
  );
});

test('a skill lists the secrets that are set but that it cannot use', async () => {
  const admin = await stack.tenant();
  await admin.install(httpSkill('tides', 'https://api.tides.test/now', { auth: { type: 'bearer' } }));
  const set = async (options: object) => {
    const { replaced } = await admin.ok('PUT', '/v1/secrets/tides', { value: 'v', ...options });
    return [replaced, (await admin.get('/v1/skills/tides')).unusableSecrets[0]?.reason];
  };
  expect(await set({ user: 'ada' })).toEqual([false, expect.stringContaining('only for ada')]);
  expect(await set({ hosts: ['other.test'] })).toEqual([
    false,
    'It is bound to other.test, but the skill sends it to api.tides.test.',
  ]);
  expect(await set({ hosts: ['api.tides.test:8443'] })).toEqual([true, expect.any(String)]);
  expect(await set({ hosts: ['*.tides.test:443'] })).toEqual([true, undefined]);
});

test("P5: many users' secrets are listed whole, and counted for a skill", async () => {
  const admin = await stack.tenant();
  expect(await admin.get('/v1/secrets')).toEqual({ items: [], nextCursor: null });
  await admin.install(httpSkill('tides', 'https://api.tides.test/now', { auth: { type: 'bearer' } }));
  const users = Array.from({ length: 200 }, (_, n) => `u${100 + n}`);
  await stack.sql(
    `INSERT INTO secrets (tenant_id, name, end_user, sealed, hosts, in_body, expose, updated_at)
     SELECT $1, 'tides', unnest($2::text[]), '', '{}', false, false, now()`,
    [admin.tenantId, users],
  );
  const list = async (api = admin) => (await api.get('/v1/secrets')).items.map(({ user }: any) => user);
  expect(await list()).toEqual(users);
  expect(await list(await admin.withKey({ role: 'admin', user: 'u250' }))).toEqual(['u250']);
  expect((await admin.get('/v1/skills/tides')).unusableSecrets[0].reason).toContain(
    'u100, u101, u102 and 197 more',
  );
});

test('P5: a key at the end of a long chain keeps its nearest makers and its first', async () => {
  const admin = await stack.tenant();
  const chain = [await admin.withKey({ role: 'admin' })];
  while (chain.length < 104) chain.unshift(await chain[0]!.withKey({ role: 'admin' }));
  const [last, ...makers] = chain.map(({ keyId }) => keyId);
  expect(await stack.sql('SELECT maker_ids FROM api_keys WHERE id = $1', [last])).toEqual([
    { maker_ids: [...makers.slice(0, 50), ...makers.slice(-49), expect.any(String)] },
  ]);
});

test('a model whose stored key is for another host is set with a warning', async () => {
  const admin = await stack.tenant();
  const set = async (change: object) =>
    (await admin.ok('PUT', '/v1/model', { provider: 'openai', model: 'm', ...change })).warnings;
  expect(await set({ baseUrl: 'https://a.test/v1', apiKey: 'key' })).toEqual([]);
  expect(await set({ baseUrl: 'https://a.test/v2' })).toEqual([]);
  expect(await set({ baseUrl: 'https://b.test/v1' })).toEqual([
    'The stored key is for a.test, so no key is sent to b.test.',
  ]);
});

test("a user and password in the model's address are warned of, since they are not sent", async () => {
  const admin = await stack.tenant();
  const { url, requests } = await startUpstream((_, response) => response.writeHead(401).end());
  const baseUrl = url.replace('//', '//ana:a-password@');
  const { warnings } = await admin.ok('PUT', '/v1/model', { provider: 'openai', model: 'm', baseUrl });
  await admin.ok('POST', '/v1/runs', { prompt: 'Go' });
  expect(requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  expect(warnings).toEqual([expect.stringContaining('user and password in baseUrl are not sent')]);
});

test('P5: a page of large keys ends early, and the next has the rest', async () => {
  const admin = await stack.tenant();
  const tools = Array.from({ length: 100 }, (_, index) => String(index).padEnd(200, 'x'));
  const { keyId } = await admin.withKey({ role: 'reviewer', tools });
  await stack.sql(
    `INSERT INTO api_keys
     SELECT (jsonb_populate_record(k, jsonb_build_object('id', gen_random_uuid(), 'hash', gen_random_uuid()))).*
     FROM api_keys k, generate_series(1, 118) WHERE id = $1`,
    [keyId],
  );
  const first = await admin.get('/v1/keys?limit=1000');
  expect(first.items.length).toBeLessThan(120);
  const rest = await admin.get(`/v1/keys?limit=1000&cursor=${first.nextCursor}`);
  expect(rest.nextCursor).toBeNull();
  expect([...first.items, ...rest.items].map(({ id }) => id)).toEqual(
    (await admin.get('/v1/keys/names?limit=1000')).items.map(({ id }) => id),
  );
});

test('P5: applied items are listed whole, across batches', async () => {
  const admin = await stack.tenant();
  await admin.ok('POST', '/v1/applied', { kind: 'secret', name: 'token' });
  await stack.sql(
    `INSERT INTO applied_items SELECT (jsonb_populate_record(item, jsonb_build_object('end_user', n))).*
     FROM applied_items item, generate_series(1, 600) n WHERE tenant_id = $1`,
    [admin.tenantId],
  );
  const { items } = await admin.get('/v1/applied');
  expect([items.length, new Set(items.map(({ user }) => user)).size]).toEqual([601, 601]);
});

const [HIDING, REVEALED] = ['Adds.\u{E0041}', 'Adds.⟨U+E0041⟩'];

test.each([
  ['drafts show 1', REVEALED, { evidence: {}, steps: [], files: { 'SKILL.md': HIDING } }],
  ['connector check crm', REVEALED, { added: [{ description: HIDING }], changed: [], removed: [] }],
  ['file put package.json /tmp/a.json', 'Uploaded /data/tmp/a.json', {}],
])('P8: "%s" prints "%s"', async (command, text, reply) => {
  const gateway = await startUpstream(() => reply);
  const { stdout } = await cli({ url: gateway.url, key: 'any' }, ...command.split(' '));
  gateway.close();
  expect(stdout).toContain(text);
});
