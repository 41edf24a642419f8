import { beforeAll, expect, test } from '@jest/globals';
import { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';
import { MARK, seedTenant, takeSnapshot } from './seeded-tenant.js';

interface Route {
  method: string;
  path: string;
  access?: 'public' | string[];
}

const stack = Stack.shared();
const nobody = new Api(stack.url);
const UNKNOWN_ID = '01a2ae05-0000-7000-8000-000000000000';
const PUBLISHED_ITEM = 'GET /api/v1/item/{ref}';
/** These remove what other routes need. */
const DONE_LAST = ['DELETE /api/marketplace/uninstall/{name}', 'DELETE /v1/keys/{id}'];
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
    'GET /oauth/client.json',
    'GET /oauth/connect/{token}',
    'GET /readyz',
    'GET /sso/{tenant}/callback',
    'GET /sso/{tenant}/start',
    'GET /v1/session/options',
    'POST /v1/session/redeem',
    'POST /v1/session/token',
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
    'GET /v1/connectors/{name}/logs',
    'GET /v1/oauth/connections',
    'GET /v1/oauth/providers',
    'GET /v1/secrets',
    'PATCH /v1/agents/{id}',
    'POST /api/skills/{name}/key',
    'POST /v1/agents',
    'POST /v1/calls/{id}/approve',
    'POST /v1/calls/{id}/reject',
    'POST /v1/keys',
    'POST /v1/oauth/connections/{name}',
    'POST /v1/schedules',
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
  const address = await seedTenant(stack, owner);
  const before = await takeSnapshot(stack, owner);
  const ids = [...new Set(Object.values(before).flatMap((rows) => rows.map(({ id }: any) => id)))].filter(
    (id) => typeof id === 'string',
  );
  const wrong = [];
  const candidates = ({ path }: Route) => (path.includes('{id}') ? ids : [UNKNOWN_ID]);
  const send = (api: Api, { method, path }: Route, id: string) =>
    api.send(method, ...address(method, path, id));
  // Reads go first, or they would find what the stranger's own writes made.
  const rank = (route: Route) =>
    DONE_LAST.includes(routeName(route))
      ? 9 + DONE_LAST.indexOf(routeName(route))
      : ['GET', 'PUT', 'POST', 'PATCH', 'DELETE'].indexOf(route.method);
  const walk = routes.filter(({ access }) => access!.includes('admin')).sort((a, b) => rank(a) - rank(b));
  const refused = new Set<Route>();
  for (const route of walk) {
    const isRead = route.path.includes('{') && route.method === 'GET';
    const mustBeUnknown = route.path.includes('{id}') || (isRead && routeName(route) !== PUBLISHED_ITEM);
    for (const { status, bytes } of await Promise.all(
      candidates(route).map((id) => send(stranger, route, id)),
    )) {
      if (bytes.includes(MARK) || (mustBeUnknown && status !== 404))
        wrong.push(`${routeName(route)}: ${status}`);
      if (status >= 400 && route.path.includes('{')) refused.add(route);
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
  expect(await owner.get('/v1/files/owned.txt')).toBe(MARK);

  // The positive control: a refusal counts only if the same request works for the owner.
  const failing = [];
  for (const route of refused) {
    const statuses = new Set<number>();
    for (const id of candidates(route)) {
      const [path, body] = address(route.method, route.path, id);
      const response = await owner.fetch(route.method, path, body);
      await response.body?.cancel();
      statuses.add(response.status);
      if (response.ok) break;
    }
    if (![...statuses].some((status) => status < 300)) failing.push(`${routeName(route)}: ${[...statuses]}`);
  }
  expect(failing).toEqual([]);
  expect(refused.size).toBeGreaterThan(30);
}, 120_000);
