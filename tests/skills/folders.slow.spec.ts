import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startMcpServer } from '../mcp/support.js';
import { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';
import { hostAbi } from './samples.js';
import { manifest, writeFiles } from './support.js';

const root = mkdtempSync(join(tmpdir(), 'skill-folders-'));
const [project, user, shared] = ['project', 'user', 'shared'].map((name) => join(root, name)) as [
  string,
  string,
  string,
];
let stack: Stack;
let admin: Api;

beforeAll(async () => {
  stack = await Stack.start({
    SKILLYARD_SKILL_FOLDERS: `${project},${user}`,
    SKILLYARD_SHARED_SKILL_FOLDERS: shared,
    FERAL_KEY_keyed: 'from-the-environment',
  });
  admin = new Api(stack.url, (await stack.operator.ok('POST', '/v1/tenants', { slug: 'default' })).adminKey);
});

afterAll(async () => {
  await stack.stop();
  rmSync(root, { recursive: true });
});

const reload = (query = '') => admin.send('POST', `/api/skills/reload${query}`);

test('a skill dropped in a folder that did not exist goes live, and goes away with its file', async () => {
  writeFiles(user, { 'anything.json': manifest('dropped') });
  await until(() => admin.get('/v1/skills/dropped'));
  expect((await admin.get('/v1/skills')).folders).toEqual([user]);

  rmSync(join(user, 'anything.json'));
  await until(async () => (await admin.send('GET', '/v1/skills/dropped')).status === 404);
});

test("a virtual environment in a skill's folder is passed over", async () => {
  writeFiles(user, { 'busy/venv/pyvenv.cfg': '' });
  symlinkSync(root, join(user, 'busy/venv/python'));
  writeFiles(user, { 'busy/manifest.json': manifest('busy') });
  expect((await reload('?skill_id=busy')).body.ok).toBe(true);
});

test('the project wins over the user and keeps its tier, until it is taken away', async () => {
  const endpoints = [{ id: 'get', method: 'POST', url: 'http://127.0.0.1/' }];
  writeFiles(user, { 'generated/both/manifest.json': manifest('both', { version: 'user', endpoints }) });
  writeFiles(project, { 'both/manifest.json': manifest('both', { version: 'project' }) });
  await reload();
  expect(await admin.get('/v1/skills/both')).toMatchObject({
    version: 'project',
    tools: [{ tier: 'CONTROLLED' }],
    shadows: [{ kind: 'folder', name: join(user, 'generated/both') }],
  });

  writeFiles(project, { 'both/.disabled': '' });
  await reload();
  expect((await admin.get('/v1/skills/both')).version).toBe('user');
});

test('a skill that breaks is reported and keeps its last good version', async () => {
  writeFiles(user, { 'fragile/manifest.json': manifest('fragile') });
  expect((await reload('?skill_id=fragile')).body).toEqual({ ok: true, skill_id: 'fragile' });

  writeFiles(user, { 'fragile/manifest.json': '{"skill_id": ', 'sturdy/manifest.json': manifest('sturdy') });

  expect(await reload('?skill_id=fragile')).toMatchObject({
    status: 409,
    body: { ok: false, code: 'unloadable' },
  });
  expect((await reload('?skill_id=nowhere')).body.code).toBe('no_source');
  expect((await admin.get('/v1/skills')).broken).toEqual([
    { path: join(user, 'fragile'), error: expect.stringContaining('manifest.json:1: is not JSON') },
  ]);
  expect((await admin.get('/skills')).map(({ skill_id }: any) => skill_id)).toEqual(
    expect.arrayContaining(['fragile', 'sturdy']),
  );
});

test("a rollback stands until the skill's files change", async () => {
  for (const version of ['1', '2']) {
    writeFiles(user, { 'edited.json': manifest('edited', { version }) });
    await reload();
  }
  await admin.ok('POST', '/v1/skills/edited/rollback');
  await reload();
  expect((await admin.get('/v1/skills/edited')).version).toBe('1');
});

test('a disabled skill stays off though its file goes and comes back', async () => {
  writeFiles(user, { 'off.json': manifest('off') });
  await reload();
  await admin.ok('PATCH', '/v1/skills/off', { enabled: false });
  rmSync(join(user, 'off.json'));
  await reload();
  writeFiles(user, { 'off.json': manifest('off') });
  await reload();
  expect((await admin.get('/v1/skills/off')).enabled).toBe(false);
});

test("a connector's tools stay pinned while its files say the same", async () => {
  const tools = [{ name: 'old' }];
  const files = { 'up/connector.json': { name: 'up', mcp: { url: (await startMcpServer(tools)).url } } };
  const saveAgain = async () => {
    writeFiles(user, files);
    await reload();
    return (await admin.get('/v1/skills/up')).tools.map(({ name }: any) => name);
  };
  await saveAgain();
  tools[0]!.name = 'new';
  rmSync(join(user, 'up'), { recursive: true });
  await reload();
  expect(await saveAgain()).toEqual(['up__old']);

  const { digest } = await admin.ok('POST', '/v1/connectors/up/check');
  await admin.ok('POST', '/v1/connectors/up/accept', { digest });
  tools[0]!.name = 'newer';
  expect(await saveAgain()).toEqual(['up__new']);
});

test('the shared folder serves every tenant, and the others only the default one', async () => {
  const loose = manifest('common', { wasm_path: 'beside.wasm', endpoints: [{ id: 'run' }] });
  writeFiles(shared, { 'beside.wasm': hostAbi, 'common.json': loose });
  await reload();
  const other = await stack.tenant();
  expect((await other.get('/v1/skills')).items).toMatchObject([{ name: 'common', shared: true, path: null }]);
  expect((await other.call('common:run', { n: 17 })).data).toBe(17);
});

test('FERAL_KEY_<id> is taken in, and outlives a rotation of the master key', async () => {
  const upstream = await startUpstream();
  writeFiles(user, {
    'keyed.json': manifest('keyed', {
      auth: { type: 'bearer' },
      endpoints: [{ id: 'get', url: upstream.url }],
    }),
  });
  await reload();
  const seenKey = async () => {
    expect((await admin.at(stack).call('keyed:get')).status).toBe('succeeded');
    return upstream.requests.pop()?.headers.authorization;
  };
  expect(await seenKey()).toBe('Bearer from-the-environment');

  const next = { SKILLYARD_MASTER_KEY: 'n'.repeat(32), FERAL_KEY_keyed: '' };
  await stack.addGateway({ ...next, SKILLYARD_SPARE_MASTER_KEYS: stack.env.SKILLYARD_MASTER_KEY! });
  const listKeys = () => stack.sql('SELECT master_id FROM data_keys ORDER BY tenant_id, purpose');
  const before = await listKeys();
  await stack.sql(`ALTER TABLE audit_entries ADD CONSTRAINT refuse CHECK (action <> 'master_key.rotated')`);
  expect((await stack.operator.send('POST', '/v1/master-key/rotate')).status).toBe(500);
  expect(await listKeys()).toEqual(before);
  await stack.sql('ALTER TABLE audit_entries DROP CONSTRAINT refuse');
  expect((await stack.operator.ok('POST', '/v1/master-key/rotate')).moved).toBeGreaterThan(0);
  expect(await seenKey()).toBe('Bearer from-the-environment');

  await Promise.all([stack.workers[0]!.stop(), stack.addWorker(next)]);
  expect(await seenKey()).toBe('Bearer from-the-environment');
});
