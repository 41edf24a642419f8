import { expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

const stack = Stack.shared();

const attempt = (api: Api, tool: string, args: object = {}, options: object = {}) =>
  api.send('POST', '/v1/calls', { tool, args, ...options });
const list = async (api: Api, query = '') => (await api.get(`/v1/activity?${query}`)).items;
const outcomes = async (api: Api, query = '') =>
  (await list(api, query)).map(({ status, error }: any) => error?.code ?? status);
const csvRows = (text: string) => text.trim().split('\r\n').slice(1);

/** Copies a refusal, under ids that are older than its own. */
const copyRefusal = (id: string, copies: number) =>
  stack.sql(
    `INSERT INTO refusals (tenant_id, id, key_id, tool, code, message, dry_run)
     SELECT tenant_id, lpad(to_hex(n), 32, '0')::uuid, key_id, tool, code, message, dry_run
     FROM refusals, generate_series(1, $2) n WHERE id = $1`,
    [id, copies],
  );

test('refusals of every kind are listed among the calls and counted, and are no calls', async () => {
  const admin = await stack.tenant();
  const agent = await admin.withKey({ name: 'bot' });
  await admin.ok('PUT', '/v1/policy', {
    rules: [
      { tool: 'datetime', effect: 'deny' },
      { tool: 'echo', perHour: 1 },
    ],
  });
  await attempt(agent, 'datetime', {}, { user: 'ada', session: 's' });
  const call = await agent.call('echo', { message: 'first' }, { user: 'ada' });
  await attempt(agent, 'echo', { message: 'second' });
  await attempt(agent, 'echo', { massage: 'x' });
  await attempt(admin, 'no_such_tool');

  const all = ['tool_not_found', 'invalid_arguments', 'rate_limited', 'succeeded', 'policy_denied'];
  expect(await outcomes(admin)).toEqual(all);
  expect(await outcomes(agent)).toEqual(all.slice(1));
  expect(await outcomes(admin, `keyId=${(await admin.get('/v1/me')).keyId}`)).toEqual([all[0]]);
  expect(await outcomes(admin, 'user=ada')).toEqual(all.slice(3));
  expect(await outcomes(await admin.withKey({ role: 'reviewer', user: 'ada' }))).toEqual(all.slice(3));
  expect(await outcomes(admin, 'status=refused&tool=echo&tier=SAFE')).toEqual(all.slice(1, 3));
  expect(await outcomes(admin, 'status=succeeded')).toEqual(['succeeded']);
  expect(await outcomes(admin, `until=${call.createdAt}`)).toEqual(['policy_denied']);
  expect(await outcomes(admin, `since=${call.createdAt}`)).toEqual(all.slice(0, 4));

  const [denied] = await list(admin, 'session=s');
  expect(await agent.get(`/v1/activity/${denied.id}`)).toMatchObject({ status: 'refused', keyName: 'bot' });
  expect((await (await admin.withKey({})).send('GET', `/v1/activity/${denied.id}`)).status).toBe(404);
  expect((await admin.send('GET', `/v1/calls/${denied.id}`)).status).toBe(404);
  expect((await admin.get('/v1/calls')).items).toMatchObject([{ id: call.id }]);

  await until(async () => (await admin.get('/v1/stats/calls')).total.calls === 1);
  for (const range of ['1h', '7d']) {
    expect(await admin.get(`/v1/stats/calls?range=${range}`)).toMatchObject({
      total: { calls: 1, errors: 0, refused: 4 },
      tools: [
        { tool: 'echo', calls: 1, refused: 2 },
        { tool: 'datetime', calls: 0, refused: 1, p50Ms: null },
      ],
    });
  }
});

test('arguments that no schema has accepted are not stored', async () => {
  const admin = await stack.tenant();
  const args = { message: 'hi', password: 'hunter2' };
  await attempt(admin, 'echo', args);
  await attempt(admin, 'no_such_tool', args);
  await attempt(await admin.withKey({ tools: ['datetime'] }), 'echo', args);
  const rows = await stack.sql('SELECT * FROM refusals WHERE tenant_id = $1', [admin.tenantId]);
  expect(rows).toHaveLength(3);
  expect(JSON.stringify(rows)).not.toContain('hunter2');
});

test('pages of any size give each call and refusal once, in order', async () => {
  const admin = await stack.tenant();
  for (const kind of 'rrrcccrcrrc') await attempt(admin, 'echo', kind === 'c' ? { message: 'hi' } : {});
  const whole = (await list(admin)).map(({ id }: any) => id);
  expect(whole).toHaveLength(11);
  for (const limit of [1, 2, 3, 5, 11]) {
    const ids = [];
    for (let cursor = ''; cursor !== 'null';) {
      const page = await admin.get(`/v1/activity?limit=${limit}${cursor && `&cursor=${cursor}`}`);
      ids.push(...page.items.map(({ id }: any) => id));
      cursor = String(page.nextCursor);
    }
    expect(ids).toEqual(whole);
  }
});

test('the export holds all that the filter shows, as text, also from the CLI', async () => {
  const admin = await stack.tenant();
  const agent = await admin.withKey({ name: '=HYPERLINK("x")' });
  await attempt(agent, '@nothing');
  await copyRefusal((await list(agent))[0].id, 450);
  await agent.call('echo', { message: 'é'.repeat(40_000) }, { user: '+1' });
  await admin.call('echo', { message: 'of another key' });

  const rows = csvRows(await admin.get(`/v1/activity/export.csv?keyId=${agent.keyId}`));
  expect(new Set(rows).size).toBe(452);
  expect(rows[0]).toContain(`"'=HYPERLINK(""x"")","'+1",,"echo","SAFE","succeeded"`);
  expect(rows[0]).toMatch(/é… \(cut from 40014 characters\)"$/);
  expect(rows[1]).toContain(`"'@nothing",,"refused","tool_not_found"`);

  const cli = (...args: string[]) =>
    runCli(args, { SKILLYARD_URL: stack.url, SKILLYARD_KEY: admin.key, TZ: 'UTC' });
  const today = (await list(admin))[0].createdAt.slice(0, 10);
  const [exported, listed, audited, misdated] = await Promise.all([
    cli('calls', 'export', '--key', agent.keyId, '--until', today),
    cli('calls', '--status', 'refused', '--limit', '300'),
    cli('audit', 'csv', '--entry', '2'),
    cli('calls', '--since', '2030-02-30'),
  ]);
  expect(csvRows(exported.stdout)).toEqual(rows);
  expect(listed.stdout.match(/refused +There is no tool/g)).toHaveLength(300);
  expect(csvRows(audited.stdout)).toEqual([expect.stringMatching(/^2,/)]);
  expect(misdated).toMatchObject({ code: 1, stderr: expect.stringContaining('Write a date') });
});

test('a draft is replayed over the refusals that a policy decides', async () => {
  const admin = await stack.tenant();
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'echo', effect: 'deny' }] });
  for (const args of [{ message: 'a' }, { message: 'b' }, { message: 'c'.repeat(9000) }, {}])
    await attempt(admin, 'echo', args);
  const [, large, , first] = await list(admin);
  expect(large.args).toBeNull();
  const rules = [{ tool: 'echo', when: 'args.message == "b"', effect: 'deny' }];
  expect(await admin.ok('POST', '/v1/policy/test', { rules })).toMatchObject({
    checked: 2,
    skipped: 1,
    changes: [{ callId: first.id, refused: true, before: { effect: 'deny' }, after: { effect: 'allow' } }],
  });
});

test('P5: refusals go with their user, with age, and past the number that a tenant may keep', async () => {
  const [admin, flooder] = [await stack.tenant(), await stack.tenant()];
  for (const user of ['old', 'ada', 'bob']) await attempt(admin, 'echo', {}, { user });
  await admin.ok('DELETE', '/v1/users/ada');
  await stack.sql(
    `UPDATE refusals SET created_at = now() - interval '31 days' WHERE tenant_id = $1 AND end_user = 'old'`,
    [admin.tenantId],
  );
  await attempt(flooder, 'echo');
  const [newest] = await list(flooder);
  await copyRefusal(newest.id, 50_020);

  const count = 'SELECT count(*)::int FROM refusals WHERE tenant_id = $1';
  await until(async () => (await stack.sql(count, [flooder.tenantId]))[0].count === 50_000);
  expect(await list(flooder, 'limit=1')).toEqual([newest]);
  await until(async () => (await list(admin)).length === 1);
  expect(await list(admin)).toMatchObject([{ user: 'bob' }]);
  await stack.sql('DELETE FROM refusals WHERE tenant_id = $1', [flooder.tenantId]);
});

test('a cancelled call names who cancelled it, also to a caller that was waiting', async () => {
  const admin = await stack.tenant();
  const boss = await admin.withKey({ role: 'admin', name: 'boss' });
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'echo', effect: 'ask' }] });
  const upstream = await startUpstream(() => new Promise(() => undefined));
  await admin.install({
    'manifest.json': {
      skill_id: 'slow',
      description: 'Slow',
      endpoints: [{ id: 'get', url: upstream.url, description: 'Never answers' }],
    },
  });
  const held = await admin.call('echo', { message: 'hi' }, { waitMs: 0 });
  const running = await admin.call('slow__get', {}, { waitMs: 0 });
  await until(async () => (await admin.get(`/v1/calls/${running.id}`)).status === 'running');
  const expected = { status: 'cancelled', cancelledBy: `key:${boss.keyId}`, cancelledByName: 'boss' };
  for (const call of [held, running]) {
    const waiting = admin.ended(call);
    expect(await boss.ok('POST', `/v1/calls/${call.id}/cancel`)).toMatchObject(expected);
    expect(await waiting).toMatchObject(expected);
  }
});
