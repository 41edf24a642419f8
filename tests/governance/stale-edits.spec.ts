import { expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { Stack } from '../support/stack.js';

const stack = Stack.shared();
const readTag = async (api: Api, path: string) => (await api.send('GET', path)).headers.get('etag')!;
const model = (name: string) => ({ provider: 'openai', model: name, baseUrl: 'http://127.0.0.1:1/v1' });

const EDITS = {
  policy: (admin: Api) => ({
    api: admin,
    method: 'PUT',
    path: '/v1/policy',
    body: (n: number) => ({ rules: [{ tool: 'echo', perHour: n }] }),
  }),
  tenant: (admin: Api) => ({
    api: stack.operator,
    method: 'PATCH',
    path: `/v1/tenants/${admin.tenantId}`,
    body: (n: number) => ({ limits: { warmSandboxes: n } }),
  }),
  model: (admin: Api) => ({
    api: admin,
    method: 'PUT',
    path: '/v1/model',
    body: (n: number) => model(`m${n}`),
  }),
};

test.each(Object.entries(EDITS))(
  'of concurrent edits from one version of a %s, one is saved',
  async (_, edit) => {
    const { api, method, path, body } = edit(await stack.tenant());
    const first = await api.send(method, path, body(1));
    const etag = await readTag(api, path);
    expect(first.headers.get('etag')).toBe(etag);

    const numbers = [2, 3, 4];
    const replies = await Promise.all(
      numbers.map((n) => api.send(method, path, body(n), { 'if-match': etag })),
    );
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 412, 412]);
    const saved = body(numbers[replies.findIndex(({ status }) => status === 200)]!);
    const latest = await readTag(api, path);
    expect(await api.get(path)).toMatchObject(saved);
    expect(replies.find(({ status }) => status === 412)!.body).toMatchObject({
      code: 'stale_edit',
      current: saved,
      etag: latest,
    });

    expect((await api.send(method, path, body(5), { 'if-match': `"other", W/${latest}` })).status).toBe(200);
    expect((await api.send(method, path, body(6))).status).toBe(200);
  },
);

test('a stale edit of the model neither creates it twice, nor replaces its key, nor removes it', async () => {
  const admin = await stack.tenant();
  const create = (apiKey: string) =>
    admin.send('PUT', '/v1/model', { ...model('m'), apiKey }, { 'if-none-match': '*' });
  const secrets = () => stack.sql('SELECT * FROM secrets WHERE tenant_id = $1', [admin.tenantId]);
  expect((await create('first-key')).status).toBe(200);
  const stored = await secrets();
  expect((await create('second-key')).status).toBe(412);
  expect((await admin.send('DELETE', '/v1/model', undefined, { 'if-match': '"old"' })).status).toBe(412);
  expect(await secrets()).toEqual(stored);
});

test("a new key alone is a new version of the model, and the audit holds no credential of the model's address", async () => {
  const admin = await stack.tenant();
  const body = {
    ...model('m'),
    baseUrl: 'http://127.0.0.1:1/v1?key=in-the-query',
    options: { token: 'in-an-option' },
  };
  const etag = (await admin.send('PUT', '/v1/model', { ...body, apiKey: 'first-key' })).headers.get('etag')!;
  await admin.ok('PUT', '/v1/model', { ...body, apiKey: 'second-key' });
  expect((await admin.send('DELETE', '/v1/model', undefined, { 'if-match': etag })).status).toBe(412);
  const { items } = await admin.get('/v1/audit?action=model.set');
  expect(items[0].details.baseUrl).toBe('http://127.0.0.1:1/v1');
  expect(JSON.stringify(items)).not.toMatch(/in-the-query|in-an-option/);
});

test('concurrent "tenant allow" commands all take effect', async () => {
  const { tenantId } = await stack.tenant();
  const env = { SKILLYARD_URL: stack.url, SKILLYARD_OPERATOR_KEY: stack.operator.key };
  const hosts = ['a.internal', 'b.internal', 'c.internal'];
  const runs = await Promise.all(
    hosts.map((host) => runCli(['tenant', 'allow', tenantId, host, 'echo'], env)),
  );
  expect(runs.map(({ code }) => code)).toEqual([0, 0, 0]);
  const { privateHosts } = await stack.operator.get(`/v1/tenants/${tenantId}`);
  expect(privateHosts.map(({ host }: any) => host).sort()).toEqual(hosts);
});

test('"policy set" refuses a stale file if asked to, and otherwise warns', async () => {
  const admin = await stack.tenant();
  const stale = JSON.stringify(await admin.get('/v1/policy'));
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'echo', effect: 'deny' }] });
  const env = { SKILLYARD_URL: admin.url, SKILLYARD_KEY: admin.key };
  expect(await runCli(['policy', 'set', '-', '--if-unchanged'], env, stale)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('nothing was saved'),
  });
  expect(await runCli(['policy', 'set', '-'], env, stale)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('made from version 0, and it replaced version 1'),
  });
});

test("the defaults of a tenant's tiers include the operator's settings", async () => {
  const admin = await stack.tenant();
  await stack.operator.ok('PATCH', `/v1/tenants/${admin.tenantId}`, { tiers: { SAFE: { perHour: 7 } } });
  expect(await admin.get('/v1/policy/defaults')).toMatchObject({
    SAFE: { perHour: 7, audited: false },
    PRIVILEGED: { perHour: 20, audited: true },
  });
});
