import { beforeAll, expect, test } from '@jest/globals';
import { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';
import { BODIES, seedTenant, MARK, takeSnapshot } from './seeded-tenant.js';

interface Route {
  method: string;
  path: string;
  access?: 'public' | string[];
}

const stack = Stack.shared();
const nobody = new Api(stack.url);
const UNKNOWN_ID = '01a2ae05-0000-7000-8000-000000000000';
let routes: Route[];

beforeAll(async () => {
  const { paths } = await nobody.get('/openapi.json');
  routes = Object.entries<any>(paths).flatMap(([path, methods]) =>
    Object.entries<any>(methods).map(([method, operation]) => ({
      method: method.toUpperCase(),
      path,
      access: operation['x-access'],
    })),
  );
});

const routeName = ({ method, path }: Route) => `${method} ${path}`;

async function fetchStatus(
  api: Api,
  { method, path }: Route,
  fill: (parameter: string) => string = () => UNKNOWN_ID,
) {
  const response = await api.fetch(
    method,
    path.replace(/\{(\w+)\}/g, (_, name) => fill(name)),
    method === 'GET' ? undefined : {},
  );
  await response.body?.cancel();
  return response.status;
}

test('every route declares its access, and only these are public', () => {
  expect(routes.filter(({ access }) => !access)).toEqual([]);
  expect(
    routes
      .filter(({ access }) => access === 'public')
      .map(routeName)
      .sort(),
  ).toEqual([
    'GET /healthz',
    'GET /oauth/callback',
    'GET /oauth/connect/{token}',
    'GET /readyz',
    'POST /v1/session/redeem',
  ]);
});

test('every route admits exactly the roles it declares, and none fails on an empty request', async () => {
  const admin = await stack.tenant();
  const roles = {
    admin,
    agent: await admin.withKey({ maxTier: 'PRIVILEGED' }),
    reviewer: await admin.withKey({ role: 'reviewer' }),
    operator: stack.operator,
  };
  const wrong = [];
  for (const route of routes.filter(({ access }) => access !== 'public')) {
    for (const stranger of [nobody, new Api(stack.url, 'sky_unknown')]) {
      if ((await fetchStatus(stranger, route)) !== 401) wrong.push(`${routeName(route)} without a key`);
    }
    for (const [role, api] of Object.entries(roles)) {
      const status = await fetchStatus(api, route);
      const isRight = route.access!.includes(role) ? ![401, 403, 500].includes(status) : status === 403;
      if (!isRight) wrong.push(`${routeName(route)} as ${role}: ${status}`);
    }
  }
  expect(wrong).toEqual([]);
});

test('P5: a key fixed to one user reaches only the routes that keep to that user', async () => {
  const admin = await stack.tenant();
  await admin.ok('PUT', '/v1/secrets/token', { value: 'for bob', hosts: ['a.test'], user: 'bob' });
  const fixed = await admin.withKey({ role: 'admin', user: 'ada' });
  const reached = [];
  for (const route of routes.filter(({ access }) => access!.includes('admin') && !access!.includes('agent')))
    if ((await fetchStatus(fixed, route)) !== 403) reached.push(routeName(route));
  expect(reached.sort()).toEqual([
    'DELETE /api/skills/{name}/key',
    'DELETE /v1/oauth/connections/{name}',
    'DELETE /v1/secrets/{name}',
    'GET /v1/agents',
    'GET /v1/oauth/connections',
    'GET /v1/oauth/providers',
    'GET /v1/secrets',
    'PATCH /v1/agents/{id}',
    'POST /api/skills/{name}/key',
    'POST /v1/calls/{id}/approve',
    'POST /v1/calls/{id}/reject',
    'POST /v1/keys',
    'POST /v1/oauth/connections/{name}',
    'PUT /v1/secrets/{name}',
  ]);
  expect((await fixed.get('/v1/secrets')).items).toEqual([]);
  expect((await fixed.ok('POST', '/v1/keys', { name: 'k', role: 'admin' })).user).toBe('ada');
  expect((await fixed.send('DELETE', '/v1/users/ada')).status).toBe(204);
});

test('keys are limited by tier, tools, user and expiry, and make no stronger key', async () => {
  const admin = await stack.tenant();
  const refusal = async (api: Api, body: object) => (await api.send('POST', '/v1/calls', body)).body.code;
  const agent = await admin.withKey({});
  expect(await refusal(agent, { tool: 'http_request', args: { url: 'x' } })).toBe('tier_not_allowed');

  const narrow = await admin.withKey({ tools: ['calc*'], user: 'ada' });
  expect((await narrow.get('/v1/tools')).items.map(({ name }: any) => name)).toEqual(['calculate']);
  expect(await refusal(narrow, { tool: 'datetime' })).toBe('tool_not_allowed');
  expect(await refusal(narrow, { tool: 'calculate', args: { expression: '1' }, user: 'bob' })).toBe(
    'forbidden',
  );
  const call = await narrow.call('calculate', { expression: '1' });
  expect(call.user).toBe('ada');
  expect((await agent.send('GET', `/v1/calls/${call.id}`)).status).toBe(404);
  expect((await admin.get('/v1/audit?action=call.refused')).items).toHaveLength(2);

  const deputy = await admin.withKey({ role: 'admin', maxTier: 'MONITORED', tools: ['echo'] });
  for (const stronger of [{ maxTier: 'RESTRICTED' }, { tools: ['*'] }]) {
    expect((await deputy.send('POST', '/v1/keys', { name: 'k', role: 'agent', ...stronger })).status).toBe(
      403,
    );
  }

  const expired = await admin.withKey({ expiresAt: '2999-01-01T00:00:00Z' });
  await stack.sql(`UPDATE api_keys SET expires_at = now() WHERE id = $1`, [expired.keyId]);
  expect(await expired.send('GET', '/v1/me')).toMatchObject({
    status: 401,
    body: { error: 'The key has expired.' },
  });
  expect(JSON.stringify(await stack.sql('SELECT * FROM api_keys'))).not.toContain(agent.key);
});

test("P5: no route shows or changes another tenant's things", async () => {
  const [owner, stranger] = [await stack.tenant(), await stack.tenant()];
  const fixtures = await seedTenant(owner);
  const before = await takeSnapshot(stack, owner);
  const ids = [...new Set(Object.values(before).flatMap((rows) => rows.map(({ id }: any) => id)))].filter(
    (id) => typeof id === 'string',
  );
  const wrong = [];
  // Reads go first, or they would find what the stranger's own writes made.
  const readsFirst = routes.toSorted((a, b) => Number(b.method === 'GET') - Number(a.method === 'GET'));
  for (const route of readsFirst.filter(({ access }) => access!.includes('admin'))) {
    const isById = route.path.includes('{id}');
    for (const id of isById ? ids : [UNKNOWN_ID]) {
      const path = route.path.replace(/\{(\w+)\}/g, (_, name) => ({ ...fixtures, id })[name as 'id']!);
      const { status, bytes } = await stranger.send(
        route.method,
        path,
        route.method === 'GET' ? undefined : (BODIES[routeName(route)] ?? {}),
      );
      const mustBeUnknown = isById || (route.path.includes('{') && route.method === 'GET');
      if (bytes.includes(MARK) || (mustBeUnknown && status !== 404))
        wrong.push(`${route.method} ${path}: ${status}`);
    }
  }
  for (const [tool, args] of [
    ['memory_search', { query: MARK.slice(0, 14) }],
    ['list_reminders', {}],
    ['shell', { command: 'cat *' }],
  ] as const) {
    if ((await stranger.call(tool, args)).output.includes(MARK)) wrong.push(tool);
  }
  expect(wrong).toEqual([]);
  expect(await takeSnapshot(stack, owner)).toEqual(before);
  expect(await owner.get(`/v1/files/${fixtures.path}`)).toBe(MARK);
}, 120_000);
