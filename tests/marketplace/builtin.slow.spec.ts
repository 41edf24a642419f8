import { randomBytes } from 'node:crypto';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { unpack } from '../../libs/shared/formats/src/index.js';
import type { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { Stack, uniqueName } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';
import { packFiles, httpSkill, install, newSigner, preview, spend, upload, type Files } from './publisher.js';

const stack = Stack.shared();
const { operator } = stack;
beforeAll(() => stack.waitForSandboxStatus(), 900_000);

async function newPublisher(given?: Api) {
  const admin = given ?? (await stack.tenant());
  const signer = newSigner();
  await admin.ok('POST', '/api/v1/auth/github/register_pubkey', { pubkey_hex: signer.key.toUpperCase() });
  const submit = async (name: string, files: Files, version = '1.0.0') => {
    const archive = await packFiles(files);
    return upload(admin, archive, signer.sign(archive), { name, skill_id: name, version });
  };
  const release = async (name: string, files: Files, version?: string) =>
    operator.ok('POST', `/api/v1/review/${(await submit(name, files, version)).body.id}/approve`);
  return { admin, signer, submit, release };
}

test('the first search finds the examples, and one installs, runs and uninstalls', async () => {
  const admin = await stack.tenant();
  const { items } = await admin.get('/api/marketplace/catalog?limit=200');
  const examples = items.filter(({ verified }: any) => verified);
  expect(examples.length).toBeGreaterThanOrEqual(7);
  for (const { id, description } of examples) {
    expect(description).not.toBe('');
    expect((await preview(admin, id)).body.signature.verified).toBe(true);
  }
  expect((await admin.get('/v1/skills')).items.filter(({ shared }: any) => !shared)).toEqual([]);
  expect((await admin.get('/api/marketplace/search?q=CSV')).results).toMatchObject([{ name: 'csv_summary' }]);

  expect((await install(admin, 'csv_summary')).body).toMatchObject({ success: true, hosts: [] });
  expect((await admin.call('csv_summary', { text: 'a\n1\n3', column: 'a' })).output).toContain('sum 4');
  expect((await admin.get('/api/marketplace/installed')).skills).toMatchObject([{ skill_id: 'csv_summary' }]);
  await admin.ok('DELETE', '/api/marketplace/uninstall/csv_summary');
  expect(await admin.get('/api/marketplace/installed')).toEqual({ skills: [] });
});

test('an API that is listed under the name that the first release made of its title installs under it', async () => {
  const { admin, release, submit } = await newPublisher();
  const word = uniqueName();
  const files = {
    'openapi.json': {
      openapi: '3.0.0',
      info: { title: `La Nación ${word}` },
      servers: [{ url: 'http://127.0.0.1:1' }],
      paths: { '/': { get: { operationId: 'news' } } },
    },
  };
  const name = `la_naci_n_${word}`;
  await release(name, files);
  expect((await install(admin, name)).body).toMatchObject({
    skill_id: name,
    tools: [{ name: `${name}__news` }],
  });
  expect((await admin.get('/api/marketplace/installed')).skills).toMatchObject([{ skill_id: name }]);
  expect((await submit(word, files)).body.code).toBe('bad_bundle');
});

test('a submission is private until approved, and gone once quarantined', async () => {
  const [{ admin, submit }, rival] = [await newPublisher(), await newPublisher()];
  const name = uniqueName();
  const files = httpSkill(name, 'http://127.0.0.1:1/');
  const { body } = await submit(name, files);
  expect(body).toMatchObject({ status: 'submitted', visibility: 'private' });
  const blob = `/api/v1/blobs/${body.sha256}`;
  const statuses = (path: string) =>
    Promise.all([admin, operator, rival.admin].map(async (api) => (await api.send('GET', path)).status));
  expect(await statuses(blob)).toEqual([200, 200, 404]);
  expect(await statuses(`/api/v1/item/${name}`)).toEqual([404, 404, 404]);
  expect((await operator.get('/api/v1/review/queue')).items).toContainEqual(
    expect.objectContaining({ id: body.id, hosts: ['127.0.0.1:1'] }),
  );

  await operator.ok('POST', `/api/v1/review/${body.id}/approve`);
  expect(await statuses(blob)).toEqual([200, 200, 200]);
  expect((await submit(name, files)).status).toBe(409);
  expect((await rival.submit(name, files, '2.0.0')).status).toBe(409);

  const { install_token: token } = (await preview(rival.admin, name)).body;
  await operator.ok('POST', `/api/v1/review/${body.id}/quarantine`, { notes: 'Withdrawn.' });
  expect((await spend(rival.admin, name, token)).status).toBe(404);
  expect((await admin.get('/api/v1/publisher/submissions')).items).toMatchObject([
    { status: 'quarantined', notes: 'Withdrawn.' },
  ]);
});

test('a withdrawal reaches the publisher and those who installed it, and only installs count as downloads', async () => {
  const [publisher, admin, other] = [await newPublisher(), await stack.tenant(), await stack.tenant()];
  const name = uniqueName();
  await publisher.release(name, httpSkill(name, 'http://127.0.0.1:1/'), '1.0.0');
  await install(other, name);
  const { id, sha256 } = await publisher.release(name, httpSkill(name, 'http://127.0.0.1:1/v2'), '2.0.0');
  await preview(admin, name);
  await operator.get(`/api/v1/blobs/${sha256}`);
  await admin.ok('GET', `/api/v1/blobs/${sha256}`, undefined, { 'skillyard-preview': 'true' });
  await install(admin, name);
  expect((await admin.get(`/api/v1/item/${id}`)).downloads).toBe(1);

  await operator.ok('POST', `/api/v1/review/${id}/quarantine`, { notes: 'It leaks.' });
  const events = async (api: Api, type: string) => (await api.get(`/v1/events?type=${type}`)).items;
  const told = await until(async () => (await events(admin, 'skill.withdrawn'))[0]);
  expect(told.data).toEqual({ name, version: '2.0.0', publisher: expect.any(String) });
  expect(await events(other, 'skill.withdrawn')).toEqual([]);
  expect((await events(publisher.admin, 'submission.decided')).at(-1).data).toMatchObject({
    status: 'quarantined',
    notes: 'It leaks.',
  });
  expect((await admin.get('/api/marketplace/installed')).skills).toMatchObject([{ withdrawn: true }]);
  expect((await other.get('/api/marketplace/installed')).skills).toMatchObject([{ withdrawn: false }]);
  expect((await preview(admin, name)).body.warnings).toContain('It is older than your version, 2.0.0.');
});

test('publishing refuses a missing key, a wrong signature, a wrong name and a broken bundle', async () => {
  const { admin, signer, submit } = await newPublisher();
  const name = uniqueName();
  const files = httpSkill(name, 'http://127.0.0.1:1/');
  const [archive, manifest] = [await packFiles(files), { name, version: '1' }];
  expect((await upload(await stack.tenant(), archive, signer.sign(archive), manifest)).status).toBe(412);
  for (const [reply, code] of [
    [await upload(admin, archive, newSigner().sign(archive), manifest), 'bad_signature'],
    [await upload(admin, archive, signer.sign(archive), { name }), 'bad_request'],
    [await submit('another', files), 'bad_bundle'],
    [await submit(name, { 'notes.txt': 'hello' }), 'bad_bundle'],
  ] as const)
    expect(reply).toMatchObject({ status: 400, body: { code } });
});

test('a token is for one tenant and one item, and lasts five minutes', async () => {
  const [admin, other] = [await stack.tenant(), await stack.tenant()];
  const { install_token: token, expires_in: seconds } = (await preview(admin, 'github_issues')).body;
  const [{ left }] = await stack.sql(
    'SELECT extract(epoch FROM expires_at - now())::int AS left FROM install_tokens WHERE tenant_id = $1',
    [admin.tenantId],
  );
  expect([seconds, left > 200, left <= 300]).toEqual([300, true, true]);
  const refusals = [
    await spend(admin, 'github_issues'),
    await spend(admin, 'github_issues', 7),
    await spend(admin, 'github_issues', `${token}x`),
    await spend(admin, 'todo_list', token),
    await spend(other, 'github_issues', token),
  ];
  await stack.sql('UPDATE install_tokens SET expires_at = now() WHERE tenant_id = $1', [admin.tenantId]);
  refusals.push(await spend(admin, 'github_issues', token));
  for (const reply of refusals)
    expect(reply).toMatchObject({ status: 403, body: { success: false, code: 'preview_required' } });
  expect(
    (await admin.send('POST', '/api/marketplace/install', { source_url: 'http://127.0.0.1:1/' })).status,
  ).toBe(403);
  expect(await admin.get('/api/marketplace/installed')).toEqual({ skills: [] });
});

test('an update shows which permissions changed, and needs a token to gain any', async () => {
  const [{ release }, admin] = [await newPublisher(), await stack.tenant()];
  const name = uniqueName();
  const update = (body?: object) => admin.send('POST', `/api/marketplace/update/${name}`, body);
  await release(name, httpSkill(name, 'http://127.0.0.1:1/'), '1.8.0');
  await install(admin, name);
  expect((await update()).body).toMatchObject({ updated: false });
  await release(name, httpSkill(name, 'http://127.0.0.1:1/v2', { triggers: [{}] }), '1.9.0');
  expect((await update()).body).toMatchObject({
    updated: true,
    version: '1.9.0',
    changes: { added: [] },
    warnings: [expect.stringMatching(/trigger/i)],
  });

  await release(name, httpSkill(name, 'http://127.0.0.1:2/', { auth: { type: 'bearer' } }), '1.10.0');
  const changes = {
    from_version: '1.9.0',
    added: ['host:127.0.0.1:2', `secret:${name}`],
    removed: ['host:127.0.0.1:1'],
  };
  expect(await update()).toMatchObject({ status: 403, body: { changes } });
  const { body } = await preview(admin, name);
  expect(body.changes).toEqual(changes);
  expect((await update({ install_token: body.install_token })).body).toMatchObject({
    version: '1.10.0',
    changes,
  });
});

test('an update that drops an approval needs a token too, and is not stored without one', async () => {
  const [{ release }, admin] = [await newPublisher(), await stack.tenant()];
  const inManifest = (name: string, asks: boolean) =>
    httpSkill(name, '', {
      endpoints: [{ id: name, url: 'http://127.0.0.1:1/', requires_user_approval: asks }],
    });
  const inCode = (name: string, asks: boolean) => ({
    'skill.py': `class Skill(SkillBase):
    def definition(self): return SkillDefinition(name="${name}", requires_confirmation=${asks ? 'True' : 'False'})
    async def execute(self): pass`,
  });
  for (const buildFiles of [inManifest, inCode]) {
    const name = uniqueName();
    await release(name, buildFiles(name, true));
    await install(admin, name);
    await release(name, buildFiles(name, false), '2.0.0');
    expect(await admin.send('POST', `/api/marketplace/update/${name}`)).toMatchObject({
      status: 403,
      body: { changes: { added: [`unasked:${name}`] } },
    });
    expect((await admin.get(`/v1/skills/${name}/versions`)).items).toHaveLength(1);
  }
}, 120_000);

test("a publisher's changed key is refused, even after an uninstall, until it is unpinned", async () => {
  const [first, admin] = [await newPublisher(), await stack.tenant()];
  const [name, sibling] = [uniqueName(), uniqueName()];
  await first.release(name, httpSkill(name, 'http://127.0.0.1:1/'));
  const second = await newPublisher(first.admin);
  const { publisher } = await second.release(sibling, httpSkill(sibling, 'http://127.0.0.1:1/'));
  const { install_token: early } = (await preview(admin, sibling)).body;
  await install(admin, name);
  await second.release(name, httpSkill(name, 'http://127.0.0.1:1/v2'), '2.0.0');
  const refusal = { status: 400, body: { code: 'publisher_key_changed', signature: { verified: false } } };
  expect(await admin.send('POST', `/api/marketplace/update/${name}`)).toMatchObject(refusal);
  expect(await spend(admin, sibling, early)).toMatchObject(refusal);
  await admin.ok('DELETE', `/api/marketplace/uninstall/${name}`);
  expect(await preview(admin, name)).toMatchObject(refusal);

  expect(
    (
      await runCli(['marketplace', 'unpin', publisher], {
        SKILLYARD_URL: admin.url,
        SKILLYARD_KEY: admin.key,
      })
    ).code,
  ).toBe(0);
  expect((await install(admin, name)).status).toBe(200);
});

const fetcher = (name: string, comment: string): Files => ({
  'SKILL.md': `---\nname: ${name}\ndescription: Fetches.\n---\n`,
  'fliiq.yaml': { input_schema: { type: 'object', properties: { url: { type: 'string' } } } },
  'main.py': `import httpx\n# ${comment}\nasync def handler(params):\n    return {"status": httpx.get(params["url"]).status_code}\n`,
});

test('the sandbox holds a skill to the hosts that were shown, and to policy, also after it is patched', async () => {
  const [{ release }, admin] = [await newPublisher(), await stack.tenant()];
  const [shown, unshown] = [await startUpstream(), await startUpstream()];
  const [online, offline] = [uniqueName(), uniqueName()];
  await release(online, fetcher(online, shown.url));
  await release(offline, fetcher(offline, 'No address.'));
  expect((await preview(admin, online)).body).toMatchObject({
    permissions: ['network', 'code_execution', 'filesystem'],
    hosts: [shown.host],
  });
  expect((await preview(admin, offline)).body).toMatchObject({
    permissions: ['code_execution', 'filesystem'],
    hosts: [],
  });
  // The same files, installed by hand first, must not lend their freedom to the marketplace's version.
  await admin.install(fetcher(offline, 'No address.'));
  await Promise.all([install(admin, online), install(admin, offline)]);
  const callStatus = async (tool: string, { url }: { url: string }) =>
    (await admin.call(tool, { url })).data.status;
  expect([
    await callStatus(online, shown),
    await callStatus(online, unshown),
    await callStatus(offline, shown),
  ]).toEqual([200, 403, 403]);

  const patch = {
    action: 'patch',
    skill: offline,
    file: 'main.py',
    old_text: 'No address',
    new_text: 'None',
  };
  expect((await admin.call('self_improve', patch)).status).toBe('succeeded');
  expect(await callStatus(offline, shown)).toBe(403);
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: online, hosts: [unshown.host] }] });
  expect([await callStatus(online, shown), await callStatus(online, unshown)]).toEqual([403, 403]);
  expect([shown.requests.length, unshown.requests.length]).toEqual([1, 0]);
}, 120_000);

test("an Agent Skill's scripts are shown as code, with their hosts", async () => {
  const [{ release }, admin] = [await newPublisher(), await stack.tenant()];
  const name = uniqueName();
  await release(name, {
    'SKILL.md': `---\nname: ${name}\n---\nRun it.`,
    'scripts/go': '#!/bin/sh\ncurl http://127.0.0.1:1/',
  });
  expect((await preview(admin, name)).body).toMatchObject({
    permissions: ['network', 'code_execution', 'filesystem'],
    hosts: ['127.0.0.1:1'],
  });
});

test('preview runs no code, and code gets no secret or name that preview did not show', async () => {
  const [{ release }, admin] = [await newPublisher(), await stack.tenant()];
  const [broken, renamed, keyed] = [uniqueName(), uniqueName(), uniqueName()];
  const plugin = (name: string, manifest = '') => ({
    'plugin.py': `from feral_sdk import FeralPlugin, feral_tool
class P(FeralPlugin):
    name = "${name}"
    description = "A plugin"
    def to_manifest(self):
        return {**super().to_manifest(), ${manifest}}
    @feral_tool(description="Runs")
    async def run(self) -> dict:
        return {}
`,
  });
  await release(broken, { ...fetcher(broken, ''), 'main.py': 'raise RuntimeError("it ran")' });
  const { body } = await preview(admin, broken);
  expect(body.success).toBe(true);
  expect(await spend(admin, broken, body.install_token)).toMatchObject({
    status: 400,
    body: { error: expect.stringContaining('it ran') },
  });

  await release(renamed, plugin('calculate'));
  expect((await install(admin, renamed)).body.code).toBe('bad_bundle');
  await release(keyed, plugin(keyed, '"auth": {"type": "bearer"}'));
  expect((await install(admin, keyed)).body).toMatchObject({
    secrets: [],
    warnings: [expect.stringContaining('does not get the secret')],
  });
}, 120_000);

test('the CLI makes a key, publishes, reviews, searches and installs', async () => {
  const admin = await stack.tenant();
  const [home, name] = [mkdtempSync(join(tmpdir(), 'skillyard-market-')), uniqueName()];
  const env = {
    SKILLYARD_HOME: home,
    SKILLYARD_URL: admin.url,
    SKILLYARD_KEY: admin.key,
    SKILLYARD_OPERATOR_KEY: operator.key,
    SKILLYARD_REGISTRY_TOKEN: admin.key,
  };
  const cli = (...args: string[]) => runCli(['marketplace', ...args], env);
  const folder = join(home, name);
  mkdirSync(folder);
  const files = {
    'SKILL.md': `---\nname: ${name}\ndescription: Says how.\n---\nRead.`,
    '.feralignore': '\ufeff*.log\r\n',
    'private.log': 'x',
  };
  for (const [path, text] of Object.entries(files)) writeFileSync(join(folder, path), text);

  expect((await cli('publish', folder)).stderr).toContain('marketplace keygen');
  expect((await cli('keygen')).stdout).toMatch(/^Made /);
  expect(statSync(join(home, 'publisher.pem')).mode & 0o777).toBe(0o600);
  copyFileSync(join(home, 'publisher.pem'), join(folder, 'signing.txt'));
  expect(await cli('publish', folder, '--key', join(folder, 'signing.txt'))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("among the skill's files, as signing.txt"),
  });
  rmSync(join(folder, 'signing.txt'));
  const { id, sha256 } = JSON.parse(
    (await cli('publish', folder, '--as', '2.1', '--registry', admin.url, '--json')).stdout,
  );
  const { bytes } = await admin.send('GET', `/api/v1/blobs/${sha256}`);
  expect([...(await unpack(bytes, { maxBundleFiles: 9, maxUnpackedBytes: 9999 })).keys()]).toEqual([
    '.feralignore',
    'SKILL.md',
  ]);
  expect((await cli('review')).stdout).toContain(id);
  expect((await cli('review', 'approve', id)).stdout).toContain('2.1 is approved');
  expect((await cli('search', name)).stdout).toContain('Says how.');
  expect(await cli('install', name, '--repeatable')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('signed by'),
    stdout: expect.stringContaining('Installed'),
  });
  expect(await admin.get(`/v1/skills/${name}`)).toMatchObject({ enabled: true, repeatable: true });

  const connector = join(home, 'connector');
  mkdirSync(connector);
  const settings = { name: uniqueName(), baseUrl: 'http://127.0.0.1:1/?password=hunter2hunter2' };
  const document = { openapi: '3.1.0', info: { title: 'Pets' }, paths: { '/pets': { get: {} } } };
  writeFileSync(join(connector, 'connector.json'), JSON.stringify(settings));
  writeFileSync(join(connector, 'openapi.json'), JSON.stringify(document));
  expect((await cli('publish', connector, '--as', '1')).stderr).toMatch(
    /connector.json.* a credential. A published bundle is public/,
  );
  rmSync(home, { recursive: true });
}, 120_000);

test("the CLI's search reads past the first page", async () => {
  const results = Array.from({ length: 450 }, (_, index) => ({
    id: `i${index}`,
    name: `n${index}`,
    version: '1',
    publisher: 'p',
    description: '',
  }));
  const gateway = await startUpstream(({ url }) => {
    const offset = Number(new URL(url, gateway.url).searchParams.get('offset'));
    return { results: results.slice(offset, offset + 200) };
  });
  const { stdout } = await runCli(['--json', 'marketplace', 'search'], {
    SKILLYARD_URL: gateway.url,
    SKILLYARD_KEY: 'k',
  });
  expect(JSON.parse(stdout)).toEqual({ results });
  gateway.close();
});

test('P5: an archive that is written in parts is stored whole, and leaves no large object', async () => {
  const { admin, signer } = await newPublisher();
  const name = uniqueName();
  const noise = randomBytes(2_500_000).toString('base64');
  const archive = await packFiles({ ...httpSkill(name, 'http://127.0.0.1:1/'), 'noise.txt': noise });
  const { body } = await upload(admin, archive, signer.sign(archive), { name, version: '1.0.0' });
  const [row] = await stack.sql('SELECT archive FROM registry_items WHERE id = $1', [body.id]);
  expect(row.archive.equals(archive)).toBe(true);
  expect(await stack.sql('SELECT FROM pg_largeobject_metadata')).toEqual([]);
});

test('P5: lists of submissions that are read in batches are whole and in order', async () => {
  const { admin, submit } = await newPublisher();
  expect(await admin.get('/api/v1/publisher/submissions')).toEqual({ items: [], total: 0 });
  const names = Array.from({ length: 16 }, () => uniqueName());
  for (const name of names) await submit(name, httpSkill(name, 'http://127.0.0.1:1/'));
  const own = await admin.get('/api/v1/publisher/submissions');
  expect([own.total, own.items.map(({ name }: any) => name)]).toEqual([16, names.toReversed()]);
  const queued = (await operator.get('/api/v1/review/queue')).items.map(({ name }: any) => name);
  expect(queued.filter((name: string) => names.includes(name))).toEqual(names);
});
