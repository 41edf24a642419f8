import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { useScriptedModel } from '../support/model.js';
import { holdAtRow } from '../support/revocation.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

const shared = Stack.shared();

const events = async (api: Api, type: string) => (await api.get(`/v1/events?type=${type}&limit=1000`)).items;
const eventsOnce = (api: Api, type: string, count = 1) =>
  until(async () => {
    const items = await events(api, type);
    return items.length >= count ? items : undefined;
  });
const makeDue = ({ id }: { id: string }, stack = shared) =>
  stack.sql('UPDATE schedules SET due_at = now() WHERE id = $1', [id]);
const echoTask = (name: string) => ({
  action: 'create',
  name,
  tool: 'calculate',
  args: { expression: '6*7' },
  interval: '1h',
});

const manifest = (url: string) => ({
  skill_id: 'sweeper',
  description: 'Tidies up.',
  endpoints: [{ id: 'sweep', method: 'POST', url: `${url}/sweep`, description: 'Sweeps.' }],
  flows: [{ id: 'twice', steps: [{ endpoint_id: 'sweep' }, { endpoint_id: 'sweep' }] }],
  crons: [
    { id: 'nightly', schedule: '0 3 1 1 *', flow_id: 'twice' },
    { id: 'broken', schedule: 'often', endpoint_id: 'sweep' },
  ],
});

test('a reminder reaches its key as an event and a webhook, and is listed and deleted per user', async () => {
  const admin = await shared.tenant();
  const hook = await startUpstream();
  await admin.ok('POST', '/v1/webhooks', { url: hook.url, types: ['reminder.fired'] });
  const ada = await admin.withKey({ user: 'ada' });
  const later = await ada.call('create_reminder', {
    text: 'Call the bank',
    due: '2999-07-01T09:00',
    timezone: 'Europe/Madrid',
  });
  expect(later.output).toContain('next at 2999-07-01 09:00 Europe/Madrid');
  await ada.call('create_reminder', { text: 'Call\u0000 home', due: 'in 1 second' });
  expect(await eventsOnce(ada, 'reminder.fired')).toMatchObject([
    { user: 'ada', data: { text: 'Call\u0000 home' } },
  ]);
  await until(() => hook.requests.some(({ body }) => body.includes(' home')));

  expect((await ada.call('list_reminders')).data.reminders).toMatchObject([{ name: 'Call the bank' }]);
  expect((await admin.call('list_reminders', {}, { user: 'bob' })).output).toBe('There are no reminders.');
  expect((await (await shared.tenant()).send('POST', `/v1/schedules/${later.data.id}/pause`)).status).toBe(
    404,
  );
  await ada.call('create_reminder', { text: 'Bank holiday' });
  expect((await ada.call('delete_reminder', { keyword: 'bank' })).error.code).toBe('conflict');
  expect((await ada.call('delete_reminder', { keyword: 'THE BANK' })).status).toBe('succeeded');
  expect((await ada.call('create_reminder', { text: 'x', due: 'soonish' })).error.message).toContain(
    'is not a time',
  );
});

test("a task calls its tool with its maker's rights, and stops when that key is revoked", async () => {
  const admin = await shared.tenant();
  const agent = await admin.withKey({});
  const manage = (args: object, api = agent) => api.call('task_manager', args);
  expect((await manage({ ...echoTask('x'), tool: 'shell', args: { command: 'id' } })).error.code).toBe(
    'tool_not_allowed',
  );
  expect((await manage({ ...echoTask('x'), args: {} })).error.message).toContain('expression: is required');
  const { data: task } = await manage(echoTask('sums'));
  expect((await manage(echoTask('sums'))).error.code).toBe('conflict');

  const weaker = await admin.withKey({ role: 'admin', tools: ['task_manager'] });
  expect((await manage({ action: 'trigger', name: 'sums' }, weaker)).error.code).toBe('forbidden');
  await manage({ action: 'trigger', name: 'sums' });
  const [{ data: result }] = await eventsOnce(agent, 'task.finished');
  expect(result).toMatchObject({ name: 'sums', status: 'succeeded', output: '6*7 = 42', truncated: false });
  expect((await admin.get(`/v1/calls/${result.callId}`)).keyId).toBe(agent.keyId);

  expect(await admin.ok('POST', `/v1/schedules/${task.id}/pause`)).toMatchObject({
    status: 'paused',
    nextAt: null,
  });
  expect(await admin.ok('POST', `/v1/schedules/${task.id}/resume`)).toMatchObject({ nextAt: task.nextAt });
  expect(
    (await manage({ action: 'update', name: 'sums', new_name: 'Totals', interval: '2 days' })).data,
  ).toMatchObject({
    name: 'Totals',
    when: 'every 2 days',
    details: task.details,
  });

  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'calculate', effect: 'deny' }] });
  await makeDue(task);
  expect((await eventsOnce(agent, 'task.finished', 2))[1].data).toMatchObject({
    status: 'refused',
    error: { code: 'policy_denied' },
  });

  await admin.ok('DELETE', `/v1/keys/${agent.keyId}`);
  await makeDue(task);
  await eventsOnce(admin, 'schedule.stopped');
  expect((await admin.get('/v1/calls?tool=calculate')).items).toHaveLength(1);
  expect((await admin.send('POST', `/v1/schedules/${task.id}/resume`)).status).toBe(409);
  await admin.ok('DELETE', `/v1/schedules/${task.id}`);
  expect((await manage({ action: 'list' }, admin)).data.tasks).toEqual([]);
});

test("an agent's tools reach only the schedules of its own key", async () => {
  const admin = await shared.tenant();
  const agent = await admin.withKey({});
  const source = await startUpstream(() => ({ data: { amount: 1 } }));
  const { data: task } = await admin.call('task_manager', echoTask('sums'));
  await admin.call('create_reminder', { text: 'Payroll' });
  await admin.call('subscribe', { action: 'price', name: 'sums', symbol: 'x', above: 2, url: source.url });

  expect((await agent.get('/v1/schedules')).items).toEqual([]);
  for (const tool of ['task_manager', 'subscribe']) {
    expect((await agent.call(tool, { action: 'list' })).output).toContain('There are no');
    for (const action of ['pause', 'delete'])
      expect((await agent.call(tool, { action, name: 'sums' })).error.code).toBe('not_found');
  }
  expect((await agent.call('task_manager', { action: 'update', name: task.id })).error.code).toBe(
    'not_found',
  );
  expect((await agent.call('task_manager', { action: 'delete_all' })).data.deleted).toBe(0);
  expect((await agent.call('delete_reminder', { keyword: 'payroll' })).error.code).toBe('not_found');
  await agent.call('task_manager', echoTask('sums'));
  expect((await admin.call('task_manager', { action: 'pause', name: 'SUMS' })).error.code).toBe('conflict');
});

/** Reminders that are all due at `dueAt`, or never. */
const addReminders = ({ tenantId, keyId }: Api, count: number, dueAt: string | null) =>
  `INSERT INTO schedules (tenant_id, id, kind, key_id, end_user, name, timing, details, status, due_at)
   SELECT '${tenantId}', gen_random_uuid(), 'reminder', '${keyId}', '', n, '{"timeZone":"UTC"}', '{}', 'active', ${dueAt}
   FROM generate_series(1, ${count}) n;`;
const newAdmin = async () => (await shared.tenant()).withKey({ role: 'admin' });

test("one tenant's backlog does not go ahead of another's reminder", async () => {
  const [busy, quiet] = [await newAdmin(), await newAdmin()];
  await shared.sql(addReminders(busy, 150, `'2020-01-01'`) + addReminders(quiet, 1, 'now()'));
  await eventsOnce(quiet, 'reminder.fired');
  const [{ ahead }] = await shared.sql(
    `SELECT count(*)::int AS ahead FROM schedules WHERE tenant_id = $1
     AND last_fired_at < (SELECT last_fired_at FROM schedules WHERE tenant_id = $2)`,
    [busy.tenantId, quiet.tenantId],
  );
  expect(ahead).toBeLessThan(100);
});

test("crons count against a tenant's limit, and the first one left out says so", async () => {
  const admin = await newAdmin();
  await shared.sql(addReminders(admin, 4999, null));
  const crons = [...'abc'].map((id) => ({ id, schedule: '0 3 1 1 *', endpoint_id: 'sweep' }));
  await admin.install({ 'manifest.json': { ...manifest('http://127.0.0.1:1'), crons } });
  const { lastError } = await until(async () => (await admin.get('/v1/schedules?status=stopped')).items[0]);
  expect(lastError).toContain('may have 5000 schedules');
  expect((await admin.get('/v1/schedules?kind=cron&status=active')).items).toMatchObject([
    { name: 'sweeper: a' },
  ]);
});

test('P5: crons that never fire are stored as stopped, and so is an over-long one', async () => {
  const admin = await newAdmin();
  const schedules = [...Array(5).fill('0 0 1 * +1#5'), `${'0,'.repeat(500)}0 * * * *`];
  const crons = schedules.map((schedule, n) => ({ id: `c${n}`, schedule, endpoint_id: 'sweep' }));
  await admin.install({ 'manifest.json': { ...manifest('http://127.0.0.1:1'), crons } });
  await until(async () => (await admin.get('/v1/schedules?status=stopped')).items[0]);
  const { items } = await admin.get('/v1/schedules?kind=cron&status=stopped');
  expect(items.map(({ lastError }: any) => lastError).sort()).toEqual([
    ...Array(5).fill('"0 0 1 * +1#5" never comes.'),
    'Its schedule is over 1000 characters.',
  ]);
});

test("P5: a cron's long schedule and id are stored cut, and a page counts its rows whole", async () => {
  const admin = await newAdmin();
  const crons = [...'abcd'].map((end) => ({
    id: 'i'.repeat(5000) + end,
    schedule: '0'.repeat(5000),
    endpoint_id: 'sweep',
  }));
  await admin.install({ 'manifest.json': { ...manifest('http://127.0.0.1:1'), crons } });
  await until(async () => (await admin.get('/v1/schedules')).items[0]);
  const { items } = await admin.get('/v1/schedules');
  expect(items.map(({ name, when }: any) => [name.length, when])).toEqual(
    Array(4).fill([1001, `cron ${'0'.repeat(1000)}…`]),
  );

  await shared.sql(`UPDATE schedules SET last_error = repeat('e', 1100000) WHERE tenant_id = $1`, [
    admin.tenantId,
  ]);
  const page = await admin.get('/v1/schedules');
  expect([page.items.length, page.nextCursor]).toEqual([2, items[1].id]);
});

test("a skill whose installer was erased has no crons, and holds up nobody else's", async () => {
  const [admin, other] = [await shared.tenant(), await shared.tenant()];
  const files = { 'manifest.json': manifest('http://127.0.0.1:1') };
  const installer = await admin.withKey({ role: 'admin' });
  await installer.install(files);
  await shared.sql('DELETE FROM api_keys WHERE id = $1', [installer.keyId]);
  await shared.sql('UPDATE skills SET crons_read_at = NULL WHERE tenant_id = $1', [admin.tenantId]);
  await other.install(files);
  await until(async () => (await other.get('/v1/schedules')).items.length === 2);
  const read = 'SELECT FROM skills WHERE tenant_id = $1 AND crons_read_at = updated_at';
  await until(async () => (await shared.sql(read, [admin.tenantId])).length === 1);
  expect((await admin.get('/v1/schedules')).items).toEqual([]);
});

test('a task with an instruction runs an agent, and says how to set a model', async () => {
  const admin = await shared.tenant();
  const task = { action: 'create', name: 'digest', instruction: 'Sum up the day', at_time: 'in 1 second' };
  expect((await admin.call('task_manager', task)).error.message).toContain('skillyard model set');
  await useScriptedModel(admin, ({ messages }) => `Asked: ${messages.at(-1).content}`);
  await admin.call('task_manager', task);
  expect((await eventsOnce(admin, 'task.finished'))[0].data.output).toBe('Asked: Sum up the day');
  expect((await admin.get('/v1/schedules')).items).toMatchObject([{ status: 'done' }]);
});

test("a manifest's crons run with the installer's key, and go with the skill", async () => {
  const admin = await (await shared.tenant()).withKey({ role: 'admin' });
  const upstream = await startUpstream();
  await admin.install({ 'manifest.json': manifest(upstream.url) });
  const crons = await until(async () => (await admin.get('/v1/schedules?kind=cron&status=active')).items[0]);
  expect(crons).toMatchObject({ name: 'sweeper: nightly', keyId: admin.keyId });
  expect((await admin.get('/v1/schedules?status=stopped')).items[0].lastError).toContain('five-field');
  await makeDue(crons);
  await eventsOnce(admin, 'task.finished');
  expect(upstream.requests).toHaveLength(2);
  await admin.ok('DELETE', '/v1/skills/sweeper');
  expect((await admin.get('/v1/schedules')).items).toEqual([]);
});

test('P8: a paused cron is still paused after its skill was disabled, or had a broken version', async () => {
  const admin = await shared.tenant();
  const install = (schedule: string) =>
    admin.install({
      'manifest.json': {
        ...manifest('http://127.0.0.1:1'),
        crons: [...'ab'].map((id) => ({ id, schedule, endpoint_id: 'sweep' })),
      },
    });
  const enable = (enabled: boolean) => admin.ok('PATCH', '/v1/skills/sweeper', { enabled });
  const statusesAfter = async (change: Promise<unknown>) => {
    await change;
    await waitForCrons(admin);
    const { items } = await admin.get('/v1/schedules');
    return Object.fromEntries(items.map(({ name, status }: any) => [name.at(-1), status]));
  };
  await statusesAfter(install('0 3 1 1 *'));
  const { id } = (await admin.get('/v1/schedules')).items.find(({ name }: any) => name === 'sweeper: a');
  await admin.ok('POST', `/v1/schedules/${id}/pause`);

  const whileDisabled = await statusesAfter(enable(false));
  const resumed = await admin.send('POST', `/v1/schedules/${id}/resume`);
  await statusesAfter(install('0 4 1 1 *'));
  expect(await statusesAfter(enable(true))).toEqual({ a: 'paused', b: 'active' });
  expect([whileDisabled, resumed.status]).toEqual([{ a: 'stopped' }, 409]);

  expect(await statusesAfter(install('often'))).toEqual({ a: 'stopped', b: 'stopped' });
  expect(await statusesAfter(install('0 3 1 1 *'))).toEqual({ a: 'paused', b: 'active' });

  await admin.ok('POST', `/v1/schedules/${id}/resume`);
  expect(await statusesAfter(enable(false))).toEqual({});
  expect(await statusesAfter(enable(true))).toEqual({ a: 'active', b: 'active' });
});

async function waitForCrons({ tenantId }: Api) {
  const read = 'SELECT FROM skills WHERE tenant_id = $1 AND crons_read_at = updated_at';
  await until(async () => (await shared.sql(read, [tenantId])).length);
}

async function withNightlyCron() {
  const admin = await shared.tenant();
  const install = (version: string) =>
    admin.install({ 'manifest.json': { ...manifest('http://127.0.0.1:1'), version } });
  await install('1');
  await waitForCrons(admin);
  const [{ id }] = (await admin.get('/v1/schedules?status=active')).items;
  return { admin, install, id };
}

test("P8: a cron that is paused while its skill's new version is read stays paused", async () => {
  const { admin, install, id } = await withNightlyCron();
  const waiters = `SELECT FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%schedules%'`;
  await holdAtRow(
    shared,
    { table: 'schedules', id, statement: '%schedules%' },
    () => admin.ok('POST', `/v1/schedules/${id}/pause`),
    async () => {
      await install('2');
      await until(async () => (await shared.sql(waiters)).length >= 2);
    },
  );
  await waitForCrons(admin);
  expect((await admin.get(`/v1/schedules/${id}`)).status).toBe('paused');
});

test('deleting a user whose key runs crons does not deadlock with reading them', async () => {
  const { admin } = await withNightlyCron();
  const installer = await admin.withKey({ role: 'admin' });
  const install = (version: string, ids: string[]) => {
    const skill = manifest('http://127.0.0.1:1');
    const crons = ids.map((id) => ({ ...skill.crons[0], id }));
    return installer.install({ 'manifest.json': { ...skill, version, crons } });
  };
  await install('2', ['a']);
  await waitForCrons(admin);
  const lock = new pg.Client(shared.env.SKILLYARD_DATABASE_URL);
  await lock.connect();
  const findBlockedBy = async (pid: number) => {
    const blocked = 'SELECT pid FROM pg_stat_activity WHERE $1 = ANY (pg_blocking_pids(pid))';
    return (await until(async () => (await shared.sql(blocked, [pid]))[0])).pid;
  };
  let deletion;
  try {
    const { rows } = await lock.query(
      `SELECT pg_backend_pid() AS pid, pg_advisory_lock(hashtext('schedules'), hashtext($1))`,
      [admin.tenantId],
    );
    // As when a person who was an admin becomes an agent.
    const fixToUser = `UPDATE api_keys SET end_user = 'ada' WHERE id = $1`;
    await install('3', ['a', 'b']);
    const sync = await findBlockedBy(rows[0].pid);
    await shared.sql(fixToUser, [installer.keyId]);
    deletion = admin.send('DELETE', '/v1/users/ada');
    await findBlockedBy(sync);
  } finally {
    await lock.end();
  }
  expect((await deletion).status).toBe(204);
  expect((await admin.get('/v1/schedules')).items).toEqual([]);
});

test("a deleted cron comes back at its skill's next change, and the CLI says so", async () => {
  const { admin, install, id } = await withNightlyCron();
  const env = { SKILLYARD_URL: shared.url, SKILLYARD_KEY: admin.key };
  const { stderr } = await runCli(['schedule', 'remove', id], env);
  expect(stderr).toContain('comes back when the skill sweeper next changes');
  expect((await admin.send('GET', `/v1/schedules/${id}`)).status).toBe(404);
  await install('2');
  await waitForCrons(admin);
  expect((await admin.get(`/v1/schedules/${id}`)).status).toBe('active');
});

const FEEDS: Record<string, (ids: string[]) => string> = {
  RSS: (ids) =>
    `\ufeff<?xml version="1.0"?>\r\n<rss version="2.0"><channel><title>News</title>${ids.map((id) => `<item><title>Item ${id}</title><link>/${id}</link></item>`).join('')}</channel></rss>`,
  Atom: (ids) =>
    `<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title>${ids.map((id) => `<entry><id>urn:${id}</id><title>Item ${id}</title><link href="/${id}"/></entry>`).join('')}</feed>`,
  JSON: (ids) =>
    JSON.stringify({
      version: 'https://jsonfeed.org/version/1.1',
      title: 'News',
      items: ids.map((id) => ({ id, title: `Item ${id}`, url: `/${id}` })),
    }),
};

test.each(Object.keys(FEEDS))(
  'a %s feed is asked conditionally and reports each new item once',
  async (format) => {
    const admin = await shared.tenant();
    let ids = ['a'];
    const site = await startUpstream(({ headers }, response) => {
      const etag = `"${ids.join('')}"`;
      return headers['if-none-match'] === etag
        ? response.writeHead(304).end()
        : response.writeHead(200, { etag }).end(FEEDS[format]!(ids));
    });
    const { data: feed } = await admin.call('subscribe', { action: 'rss', url: site.url });
    const check = async () => (await admin.call('subscribe', { action: 'check', name: 'News' })).output;
    expect(await check()).toBe('Nothing new.');
    expect(site.requests[1]!.headers['if-none-match']).toBe('"a"');
    ids = ['c', 'b'];
    await makeDue(feed);
    expect(
      (await eventsOnce(admin, 'subscription.hit', 2)).map(({ data }: any) => [data.title, data.url]),
    ).toEqual([
      ['Item b', `${site.url}/b`],
      ['Item c', `${site.url}/c`],
    ]);
    ids = ['c', 'b', 'a'];
    expect(await check()).toBe('Nothing new.');
  },
);

test('a price alert fires on each crossing, and a broken source is told', async () => {
  const admin = await shared.tenant();
  let amount: unknown = '90.5';
  const source = await startUpstream(() => ({ data: { amount, base: 'BTC', currency: 'USD' } }));
  expect((await admin.call('subscribe', { action: 'rss', url: source.url })).error.message).toContain(
    'not an RSS',
  );
  const { data: alert } = await admin.call('subscribe', {
    action: 'price',
    symbol: 'btc',
    above: '100',
    below: 50,
    url: `${source.url}/{symbol}`,
  });
  expect(source.requests.at(-1)!.url).toBe('/BTC');
  const crossed = [];
  for (amount of ['99', '101', '120', '80', '100', 40])
    crossed.push((await admin.call('subscribe', { action: 'check', name: alert.name })).data.crossed);
  expect(crossed).toEqual([null, 'above', null, null, 'above', 'below']);
  expect(await eventsOnce(admin, 'subscription.hit', 3)).toHaveLength(3);
  amount = null;
  await makeDue(alert);
  expect((await eventsOnce(admin, 'subscription.failed'))[0].data.error.message).toContain(
    'no number at data.amount',
  );
});

describe('with several workers', () => {
  const folder = mkdtempSync(join(tmpdir(), 'skillyard-crons-'));
  const key = 'k'.repeat(32);
  let stack: Stack;
  beforeAll(async () => {
    mkdirSync(join(folder, 'sweeper'));
    writeFileSync(
      join(folder, 'sweeper/manifest.json'),
      JSON.stringify(manifest((await startUpstream()).url)),
    );
    stack = await Stack.start({
      SKILLYARD_WORKER_LANES: 'in-process',
      SKILLYARD_LEASE_MS: '3000',
      SKILLYARD_FIRST_ADMIN_KEY: key,
      SKILLYARD_SKILL_FOLDERS: folder,
    });
  });
  afterAll(async () => {
    await stack.stop();
    rmSync(folder, { recursive: true });
  });

  test("a folder skill's crons get a key that can call only that skill", async () => {
    const admin = new Api(stack.url, key);
    const cron = await until(async () => (await admin.get('/v1/schedules?status=active')).items[0]);
    expect((await admin.get('/v1/keys')).items.find(({ id }: any) => id === cron.keyId).tools).toEqual([
      'sweeper__*',
      'sweeper',
    ]);
    await makeDue(cron, stack);
    expect((await eventsOnce(admin, 'task.finished'))[0].data.status).toBe('succeeded');
  });

  test('firings missed during downtime happen once each, even one whose worker died half-way', async () => {
    const admin = await stack.tenant();
    for (let n = 0; n < 10; n++) {
      await admin.call('task_manager', echoTask(`task ${n}`));
      await admin.call('create_reminder', { text: `reminder ${n}`, repeat: '1h' });
    }
    await stack.workers[0]!.stop();
    const missed = `UPDATE schedules SET due_at = '2020-01-01' WHERE tenant_id = $1`;
    await stack.sql(missed, [admin.tenantId]);
    await Promise.all([stack.addWorker(), stack.addWorker()]);
    await eventsOnce(admin, 'task.finished', 10);
    // As if the call had been made, and the move to the next time lost.
    await stack.sql(`${missed} AND kind = 'task'`, [admin.tenantId]);
    await until(async () =>
      (await admin.get('/v1/schedules')).items.every(({ nextAt }: any) => new Date(nextAt) > new Date()),
    );
    expect((await admin.get('/v1/calls?tool=calculate')).items).toHaveLength(10);
    expect(await eventsOnce(admin, 'reminder.fired', 10)).toHaveLength(10);
  });
});

test("a shared skill's crons run for a tenant that turns them on, while it can call the skill", async () => {
  const [stack, api] = await Promise.all([Stack.start(), startUpstream()]);
  const [admin, other] = await Promise.all([stack.tenant(), stack.tenant()]);
  const turn = (schedules: boolean, caller = admin) =>
    caller.send('PATCH', '/v1/skills/sweeper', { schedules });
  const schedulesOnce = (count: number) =>
    until(async () => {
      const { items } = await admin.get('/v1/schedules?status=active');
      return items.length === count && items;
    });
  try {
    await stack.operator.install({ 'manifest.json': manifest(api.url) });
    expect(await admin.get('/v1/skills/sweeper')).toMatchObject({
      schedules: false,
      crons: [{ id: 'nightly' }, {}],
    });
    expect((await turn(true, stack.operator)).status).toBe(422);
    expect((await turn(true)).body.schedules).toBe(true);

    const [nightly] = await schedulesOnce(1);
    expect(nightly).toMatchObject({ kind: 'cron', skill: 'sweeper' });
    await makeDue(nightly, stack);
    await until(() => api.requests.length === 2);
    expect([(await other.get('/v1/schedules')).items, (await other.get('/v1/calls')).items]).toEqual([
      [],
      [],
    ]);

    await admin.install({ 'manifest.json': { ...manifest(api.url), crons: [] } });
    await schedulesOnce(0);
    await admin.ok('DELETE', '/v1/skills/sweeper');
    await schedulesOnce(1);

    await admin.ok('POST', `/v1/schedules/${nightly.id}/pause`);
    const list = async () => (await admin.get('/v1/schedules')).items;
    await stack.operator.ok('PATCH', '/v1/skills/sweeper', { enabled: false });
    await until(async () => (await list()).length < 2);
    await stack.operator.ok('PATCH', '/v1/skills/sweeper', { enabled: true });
    await until(async () => (await list()).length === 2);
    expect((await list()).find(({ id }: any) => id === nightly.id).status).toBe('paused');
    await turn(false);
    expect((await admin.get('/v1/schedules')).items).toEqual([]);
  } finally {
    await stack.stop();
  }
});
