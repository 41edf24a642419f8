import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { strToU8, zipSync } from 'fflate';
import pg from 'pg';
import type { Api } from '../support/api.js';
import { holdAtRow } from '../support/revocation.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

const WHEEL = 'tiny-1.0-py3-none-any.whl';
let stack: Stack;
let beforeIndexReplies: (() => Promise<unknown>) | undefined;

beforeAll(async () => {
  const wheel = zipSync({
    'tiny.py': strToU8('FACTOR = 2\n'),
    'tiny-1.0.dist-info/METADATA': strToU8('Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n'),
    'tiny-1.0.dist-info/WHEEL': strToU8('Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n'),
    'tiny-1.0.dist-info/RECORD': strToU8(''),
  });
  const index = await startUpstream(async ({ url }, response) => {
    if (url.endsWith('.whl')) return response.end(wheel);
    const meanwhile = beforeIndexReplies;
    beforeIndexReplies = undefined;
    await meanwhile?.();
    return response.setHeader('content-type', 'text/html').end(`<a href="/${WHEEL}">${WHEEL}</a>`);
  });
  stack = await Stack.start({ SKILLYARD_PYTHON_INDEX_URL: `${index.url}/simple` });
  await stack.waitForSandboxStatus();
}, 900_000);
afterAll(() => stack.stop());

const improve = (api: Api, action: string, rest: object = {}) =>
  api.call('self_improve', { action, ...rest }, { waitMs: 60_000 });
const replacing = (text: string) => ({ file: 'double/main.py', old_text: 'n * 2', new_text: text });

async function withDouble() {
  const admin = await stack.tenant();
  await admin.install({
    'SKILL.md': '---\nname: double\ndescription: Doubles.\n---\n',
    'fliiq.yaml': 'input_schema:\n  properties:\n    n: {type: integer}\n',
    'main.py': 'async def handler(params):\r\n    n = params["n"]\r\n    return {"value": n * 2}\r\n',
    'test_main.py':
      'from main import handler\nasync def test_two():\n    assert await handler({"n": 2}) == {"value": 4}\n',
  });
  return admin;
}

test('a proposal is a diff that is tested when applied, goes stale, and can be rolled back', async () => {
  const admin = await withDouble();
  const { data: read } = await improve(admin, 'read', { skill: 'double', file: 'main.py' });
  expect(read.content).toContain('n * 2');
  const diff =
    '--- a/main.py\n+++ b/main.py\n@@ -2,2 +2,2 @@\n     n = params["n"]\n-    return {"value": n * 2}\n+    return {"value": n * n}\n';
  const { data: square } = await improve(admin, 'propose', { skill: 'double', diff, base: read.digest });
  const { data: rival } = await improve(admin, 'propose', replacing('n + 2'));
  expect(rival).toMatchObject({
    baseDigest: read.digest,
    evidence: { diff: expect.stringContaining('+    return {"value": n + 2}') },
  });
  expect((await improve(admin, 'list')).data.proposals).toHaveLength(2);

  expect((await improve(admin, 'apply', { proposal_id: square.id })).data.tests.passed).toBe(true);
  expect((await admin.call('double', { n: 5 })).data.value).toBe(25);
  expect((await improve(admin, 'apply', { proposal_id: rival.id })).error.code).toBe('stale_base');
  expect((await improve(admin, 'propose', { skill: 'double', diff })).error.code).toBe('stale_base');
  await improve(admin, 'reject', { proposal_id: rival.id });
  expect((await admin.get('/v1/drafts')).items).toEqual([]);
  await admin.ok('POST', '/v1/skills/double/rollback');
  expect((await admin.call('double', { n: 5 })).data.value).toBe(10);
}, 120_000);

test.each(['propose', 'patch'])('a call to %s that is cancelled queues no draft', async (action) => {
  const admin = await stack.tenant();
  await admin.install({ 'SKILL.md': '---\nname: guide\ndescription: A guide.\n---\nOld.' });
  const args = { action, skill: 'guide', file: 'SKILL.md', old_text: 'Old.', new_text: 'New.' };
  const queue = new pg.Client(stack.env.SKILLYARD_DATABASE_URL);
  await queue.connect();
  const onLock = (verb: string) =>
    queue.query(`SELECT pg_advisory_${verb}(hashtext('drafts'), hashtext($1))`, [admin.tenantId]);
  try {
    await onLock('lock');
    const { id } = await admin.call('self_improve', args, { waitMs: 0 });
    const waiters =
      'SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))';
    await until(async () => (await queue.query(waiters)).rowCount);
    await admin.ok('POST', `/v1/calls/${id}/cancel`);
    await until(async () => (await admin.get(`/v1/calls/${id}`)).status === 'cancelled');
    await onLock('unlock');
    // Granted once the call's transaction has ended.
    await onLock('lock');
  } finally {
    await queue.end();
  }
  expect(await stack.sql('SELECT status FROM drafts WHERE tenant_id = $1', [admin.tenantId])).toEqual([]);
});

test('a change that fails its tests is not installed, by the tool or by an admin', async () => {
  const admin = await withDouble();
  expect((await improve(admin, 'patch', replacing('n * 3'))).error).toMatchObject({
    code: 'tests_failed',
    message: expect.stringContaining('test_two'),
  });
  await improve(admin, 'propose', replacing('n * 3'));
  expect((await admin.send('POST', '/api/skills/approve', { skill_id: 'double' })).body.code).toBe(
    'registration_failed',
  );
  expect((await admin.get('/v1/drafts')).items).toMatchObject([
    { lastError: expect.stringContaining('tests failed') },
  ]);
  expect((await admin.get('/v1/skills/double/versions')).items).toHaveLength(1);
}, 120_000);

test('a change of secrets, hosts, tier or approval waits for an admin', async () => {
  const admin = await stack.tenant();
  const endpoint = {
    id: 'get',
    url: 'http://127.0.0.1:1/',
    method: 'POST',
    description: 'd',
    requires_user_approval: true,
  };
  const manifest = (change: object, rest: object = {}) =>
    JSON.stringify({ skill_id: 'api', description: 'd', endpoints: [{ ...endpoint, ...change }], ...rest });
  const patch = (content: string) =>
    improve(admin, 'patch', { skill: 'api', file: 'manifest.json', content });
  await admin.install({ 'manifest.json': manifest({}) });
  expect((await patch(manifest({ description: 'Better.' }))).status).toBe('succeeded');
  expect((await patch(manifest({}, { skill_id: 'calculate' }))).error.code).toBe('invalid_skill');
  for (const [content, cause] of [
    [manifest({}, { auth: { type: 'bearer' } }), 'the secret api'],
    [manifest({ url: 'http://127.0.0.1:2/' }), 'reaches 127.0.0.1:2'],
    [manifest({ method: 'GET' }), 'is MONITORED'],
    [manifest({ id: 'renamed', requires_user_approval: false }), 'less approval'],
  ])
    expect((await patch(content!)).error).toMatchObject({
      code: 'review_required',
      message: expect.stringContaining(cause!),
    });

  const [{ id }] = (await admin.get('/v1/drafts')).items;
  expect((await improve(admin, 'apply', { proposal_id: id })).error.code).toBe('review_required');
  await admin.ok('POST', '/api/skills/approve', { skill_id: id });
  expect((await admin.get('/v1/skills/api')).secrets).toMatchObject([{ name: 'api' }]);
}, 120_000);

test('install adds a dependency, by name only', async () => {
  const admin = await withDouble();
  expect((await improve(admin, 'install', { skill: 'double', package: '-r other.txt' })).error.code).toBe(
    'invalid_arguments',
  );
  expect((await improve(admin, 'install', { skill: 'double', package: 'tiny==1.0' })).status).toBe(
    'succeeded',
  );
  expect((await improve(admin, 'patch', replacing('n * __import__("tiny").FACTOR'))).data.tests.passed).toBe(
    true,
  );
}, 240_000);

test("own source is never the platform's, nor a shared skill's", async () => {
  const admin = await withDouble();
  await stack.operator.install({ 'SKILL.md': '---\nname: common\ndescription: Shared.\n---\nText.' });
  for (const file of ['common/SKILL.md', 'calculate/x', '/etc/hostname', 'double/../../package.json'])
    expect((await improve(admin, 'read', { file })).status).toBe('failed');
  expect(
    (await admin.call('skill_manager', { action: 'create', name: 'common', instructions: 'Mine.' })).error
      .code,
  ).toBe('conflict');
  expect((await admin.call('skill_manager', { action: 'toggle', name: 'common' })).error.code).toBe(
    'not_found',
  );
}, 120_000);

test('a self-made skill and the review queue survive a restart', async () => {
  const admin = await withDouble();
  const { data: draft } = await improve(admin, 'propose', replacing('n + n'));
  await admin.call(
    'skill_manager',
    { action: 'create', name: 'kept', code: 'return SkillResult(output="here")' },
    { waitMs: 60_000 },
  );
  await Promise.all([...stack.gateways, ...stack.workers].map((service) => service.stop()));
  await Promise.all([stack.addGateway(), stack.addWorker()]);
  expect((await until(() => admin.at(stack).call('kept'))).output).toBe('here');
  expect((await admin.at(stack).get('/v1/drafts')).items).toMatchObject([{ id: draft.id }]);
}, 120_000);

test.each([{ tools: ['echo'] }, { maxTier: 'SAFE' }])(
  'P8: a change is not installed if its key is narrowed to %j meanwhile',
  async (rights) => {
    const admin = await withDouble();
    const key = await admin.withKey({ maxTier: 'PRIVILEGED' });
    const { id } = (await improve(key, 'propose', replacing('n * n'))).data;
    const call = await holdAtRow(
      stack,
      { table: 'drafts', id, statement: '%drafts%' },
      () => improve(key, 'apply', { proposal_id: id }),
      () => admin.ok('PATCH', `/v1/keys/${key.keyId}`, rights),
    );
    expect(await admin.ended(call)).toMatchObject({ status: 'failed', error: { code: 'forbidden' } });
    expect((await admin.call('double', { n: 5 })).data.value).toBe(10);
  },
  120_000,
);

test.each([
  ['revoked', 'DELETE', undefined, 'unauthenticated'],
  ['narrowed', 'PATCH', { tools: ['echo'] }, 'forbidden'],
])(
  'P8: a proposal is not queued if its key is %s meanwhile',
  async (_, method, body, code) => {
    const admin = await withDouble();
    const key = await admin.withKey({ maxTier: 'PRIVILEGED', user: 'ada' });
    const { data: earlier } = await improve(key, 'propose', replacing('n * n'));
    beforeIndexReplies = () => admin.ok(method, `/v1/keys/${key.keyId}`, body);
    const args = { action: 'propose', file: 'double/requirements.txt', content: 'tiny==1.0\n' };
    const call = await key.call('self_improve', args, { waitMs: 0 });
    expect(await admin.ended(call)).toMatchObject({ status: 'failed', error: { code } });
    expect((await admin.get('/v1/drafts')).items).toMatchObject([{ id: earlier.id }]);
  },
  120_000,
);

test('P8: a patch whose key is revoked before it is installed leaves no draft waiting', async () => {
  const admin = await stack.tenant();
  await admin.install({ 'SKILL.md': '---\nname: guide\ndescription: A guide.\n---\nOld.' });
  const key = await admin.withKey({ maxTier: 'PRIVILEGED' });
  const args = { action: 'patch', skill: 'guide', file: 'SKILL.md', old_text: 'Old.', new_text: 'New.' };
  const skills = new pg.Client(stack.env.SKILLYARD_DATABASE_URL);
  await skills.connect();
  let call;
  try {
    await skills.query(`SELECT pg_advisory_lock(hashtext('skills'), hashtext($1))`, [admin.tenantId]);
    call = await key.call('self_improve', args, { waitMs: 0 });
    await until(async () => (await admin.get('/v1/drafts')).items.length);
    await admin.ok('DELETE', `/v1/keys/${key.keyId}`);
  } finally {
    await skills.end();
  }
  expect(await admin.ended(call)).toMatchObject({ status: 'failed', error: { code: 'unauthenticated' } });
  expect((await admin.get('/v1/drafts')).items).toEqual([]);
});
