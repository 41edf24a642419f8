import { expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { installEffects } from '../support/counting-skill.js';
import { Stack } from '../support/stack.js';
import { startUpstream } from '../support/upstream.js';

const stack = Stack.shared();
const setRules = (admin: Api, ...rules: object[]) => admin.send('PUT', '/v1/policy', { rules });
const echo = (api: Api, message: string, extra = {}) =>
  api.send('POST', '/v1/calls', { tool: 'echo', args: { message }, ...extra });

test('the first matching rule decides, and the call says which', async () => {
  const admin = await stack.tenant();
  await setRules(
    admin,
    { tool: 'echo', when: 'user == "root" && key.role == "admin"', effect: 'allow' },
    { tool: 'ec*', when: 'args.message.matches("(?i)^drop")', effect: 'deny', reason: 'No dropping.' },
    { tool: 'echo', when: 'size(args.message) > 5', effect: 'ask' },
  );
  expect((await echo(admin, 'DROP it', { user: 'root' })).body).toMatchObject({
    status: 'succeeded',
    decision: { rule: 0, policyVersion: 1 },
  });
  expect(await echo(admin, 'DROP it')).toMatchObject({
    status: 403,
    body: { code: 'policy_denied', error: 'No dropping.', rule: 1 },
  });
  expect(await echo(admin, 'a long one')).toMatchObject({
    status: 202,
    body: { status: 'awaiting_approval', decision: { rule: 2 } },
  });
  expect((await echo(admin, 'hi')).body.decision).toMatchObject({ effect: 'allow', rule: null });
  const actions = (await admin.get('/v1/audit')).items.map(({ action }: any) => action);
  expect(actions.slice(0, 3)).toEqual(['call.held', 'call.refused', 'policy.updated']);
});

test('a rule that does not compile is refused with its position, and one that fails at run time denies', async () => {
  const admin = await stack.tenant();
  for (const [when, column] of [
    ['args.a == nope', 11],
    ['1 + 1', 1],
    ['user.matches("(")', 14],
  ] as const) {
    expect(await setRules(admin, { tool: '*' }, { tool: '*', when })).toMatchObject({
      status: 422,
      body: { code: 'invalid_policy', rule: 1, column },
    });
  }
  expect((await admin.get('/v1/policy')).version).toBe(0);
  await setRules(admin, { tool: 'echo', when: 'args.missing > 1', effect: 'allow' });
  expect(await echo(admin, 'hi')).toMatchObject({
    status: 403,
    body: { error: expect.stringContaining('could not be evaluated') },
  });
});

test('a costly condition cannot stall the gateway', async () => {
  const admin = await stack.tenant();
  await setRules(admin, { tool: 'echo', when: 'args.message.matches("^(a+)+$")', effect: 'deny' });
  expect((await echo(admin, `${'a'.repeat(5000)}!`)).status).toBe(200);
  const letters = 'args.message.split("")';
  await setRules(admin, {
    tool: 'echo',
    when: `${letters}.all(a, ${letters}.all(b, ${letters}.all(c, a == b)))`,
    effect: 'allow',
  });
  expect((await echo(admin, 'a'.repeat(5000))).body.error).toContain('timed out');
});

test('a tenant tightens tiers, and only the operator loosens them', async () => {
  const admin = await stack.tenant();
  const agent = await admin.withKey({});
  await admin.ok('PUT', '/v1/policy', {
    tiers: { SAFE: { audited: true } },
    rules: [{ tool: 'echo', tier: 'RESTRICTED' }],
  });
  expect((await echo(agent, 'hi')).body.code).toBe('tier_not_allowed');
  expect((await admin.get('/v1/tools?q=echo')).items[0].tier).toBe('RESTRICTED');
  const { id } = await agent.call('datetime');
  expect((await admin.get(`/v1/audit?callId=${id}`)).items).toHaveLength(2);

  const looser = {
    tiers: { PRIVILEGED: { perHour: 50 } },
    rules: [{ tool: 'http_request', tier: 'CONTROLLED' }],
  };
  expect((await admin.send('PUT', '/v1/policy', { ...looser, rules: [] })).status).toBe(403);
  expect((await admin.send('PUT', '/v1/policy', { ...looser, tiers: {} })).status).toBe(403);
  await stack.operator.ok('PATCH', `/v1/tenants/${admin.tenantId}`, {
    tiers: { PRIVILEGED: { perHour: 100 } },
    toolTiers: { http_request: 'MONITORED' },
  });
  expect(await admin.ok('PUT', '/v1/policy', looser)).toMatchObject({ version: 2 });
  expect((await admin.get('/v1/policy/versions')).items.map(({ version }: any) => version)).toEqual([2, 1]);
});

test('a page of large versions ends early, and the cursors lead through them all', async () => {
  const admin = await stack.tenant();
  const rules = Array.from({ length: 200 }, () => ({ tool: 'none', when: `user == "${'x'.repeat(3900)}"` }));
  await stack.sql(
    `INSERT INTO policies (tenant_id, version, document, created_by) SELECT $1, n, $2, 'test' FROM generate_series(1, 6) n`,
    [admin.tenantId, JSON.stringify({ tiers: {}, rules })],
  );
  const read = async (query: string) => {
    const { items, nextCursor } = await admin.get(`/v1/policy/versions${query}`);
    return [items.map(({ version }: any) => version), nextCursor];
  };
  expect(await read('')).toEqual([[6, 5, 4], '4']);
  expect(await read('?cursor=4')).toEqual([[3, 2, 1], null]);
  expect(await read('?cursor=4&limit=2')).toEqual([[3, 2], '2']);
  expect(await read('?cursor=2&limit=1')).toEqual([[1], null]);
});

test("a rule narrows hosts, and the operator opens a private one to one tenant's named tools", async () => {
  const [admin, other] = [await stack.tenant(), await stack.tenant()];
  const [open, hidden] = [await startUpstream(), await startUpstream(undefined, '127.0.0.2')];
  const fetch = async (api: Api, { url }: { url: string }) =>
    (await api.call('http_request', { url })).error?.code ?? 'reached';
  expect(await fetch(admin, hidden)).toBe('egress_refused');
  await stack.operator.ok('PATCH', `/v1/tenants/${admin.tenantId}`, {
    privateHosts: [{ host: hidden.host, tools: ['http_*'] }],
  });
  await stack.operator.ok('PATCH', `/v1/tenants/${other.tenantId}`, {
    privateHosts: [{ host: hidden.host, tools: ['shell'] }],
  });
  await setRules(admin, { tool: 'http_request', hosts: [hidden.host] });
  expect([await fetch(admin, hidden), await fetch(other, hidden), await fetch(admin, open)]).toEqual([
    'reached',
    'egress_refused',
    'egress_refused',
  ]);
  expect([hidden.requests.length, open.requests.length]).toEqual([1, 0]);
});

test("a skill's only tool is matched by its long name too, and a built-in is not", async () => {
  const admin = await stack.tenant();
  const hidden = await startUpstream(undefined, '127.0.0.2');
  const endpoints = [{ id: 'the_weather', url: hidden.url, description: 'Tells it' }];
  await admin.install({ 'manifest.json': { skill_id: 'the_weather', description: 'Weather', endpoints } });
  await stack.operator.ok('PATCH', `/v1/tenants/${admin.tenantId}`, {
    privateHosts: [{ host: hidden.host, tools: ['the_weather__*'] }],
    toolTiers: { 'the-weather:the-weather': 'SAFE' },
  });
  await setRules(admin, { tool: 'the_weather__the_weather', perHour: 5 });
  const agent = await admin.withKey({ tools: ['*__*'] });
  expect((await agent.get('/v1/tools')).items).toMatchObject([{ name: 'the_weather', tier: 'SAFE' }]);
  expect(await agent.call('the_weather')).toMatchObject({ status: 'succeeded', decision: { rule: 0 } });
  expect((await admin.get('/v1/stats/limits')).items[0]).toMatchObject({ name: 'the_weather', limit: 5 });

  await setRules(admin, { tool: 'the_weather__*', effect: 'deny' });
  expect((await agent.get('/v1/tools')).items).toEqual([]);
  expect((await agent.send('POST', '/v1/calls', { tool: 'the_weather' })).body.code).toBe('policy_denied');
});

test('a draft is replayed over recent calls, and changes nothing', async () => {
  const admin = await stack.tenant();
  const [, risky] = [await echo(admin, 'fine'), await echo(admin, 'risky')];
  const replay = await admin.ok('POST', '/v1/policy/test', {
    rules: [{ tool: 'echo', when: 'args.message == "risky"', effect: 'ask' }],
  });
  expect(replay).toMatchObject({
    checked: 2,
    changes: [{ callId: risky.body.id, before: { effect: 'allow' }, after: { effect: 'ask', rule: 0 } }],
  });
  expect((await echo(admin, 'risky')).status).toBe(200);
});

test('a dry run shows the decision and the request, and sends nothing', async () => {
  const admin = await stack.tenant();
  const effects = await installEffects(admin);
  await setRules(admin, { tool: 'effects__*', effect: 'ask' });
  const call = await admin.call('effects__now', { tag: 'dry' }, { dryRun: true });
  expect(call).toMatchObject({
    status: 'succeeded',
    dryRun: true,
    data: {
      decision: { effect: 'ask', rule: 0 },
      request: { method: 'POST', url: `${effects.upstream.url}/now`, body: '{"tag":"dry"}' },
    },
  });
  expect(effects.tags()).toEqual([]);
});
