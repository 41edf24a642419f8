import { expect, test } from '@jest/globals';
import pg from 'pg';
import { Webhook } from 'standardwebhooks';
import { Skillyard } from '#shared/sdk';
import { DECLARE_NO_EVENTS } from '../../libs/platform/events/src/statements.js';
import { runCli } from '../support/cli.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

const stack = Stack.shared();

test('events are read by cursor or as a stream, and an agent reads only its own', async () => {
  const admin = await stack.tenant();
  const agent = await admin.withKey({});
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'echo', effect: 'ask' }] });
  const held = await agent.call('echo', { message: 'hi' });
  await admin.ok('POST', `/v1/calls/${held.id}/approve`);
  await agent.ended(held);
  await admin.get('/v1/audit/checkpoint');

  const read = async (api = admin, query = '') => (await api.get(`/v1/events${query}`)).items;
  await until(async () => (await read()).length === 4);
  const events = await read();
  expect(events.map(({ type }: any) => type)).toEqual([
    'approval.requested',
    'approval.decided',
    'call.finished',
    'audit.checkpoint',
  ]);
  expect(await read(agent)).toEqual(events.slice(0, 3));
  expect(await read(admin, `?cursor=${events[1].id}&limit=1`)).toEqual([events[2]]);

  const stream = new Skillyard(admin).stream('/v1/events', { query: { cursor: events[3].id } });
  const { id } = await admin.call('datetime');
  expect((await stream.next()).value).toMatchObject({
    event: 'call.finished',
    data: { data: { callId: id, status: 'succeeded' } },
  });
  await stream.return(undefined);
});

test('a webhook is signed, filtered, retried under the same id until it is too old, and goes through the gate', async () => {
  const admin = await stack.tenant();
  const receiver = await startUpstream(
    (_, response) => void response.writeHead(receiver.requests.length === 1 ? 500 : 204).end(),
  );
  const hidden = await startUpstream(undefined, '127.0.0.2');
  const { secret } = await admin.ok('POST', '/v1/webhooks', { url: receiver.url, types: ['call.finished'] });
  await admin.ok('POST', '/v1/webhooks', { url: hidden.url });
  await admin.get('/v1/audit/checkpoint');
  const { id } = await admin.call('datetime');

  await until(() => receiver.requests.length === 2);
  const [first, second] = receiver.requests as any[];
  expect(second.headers['webhook-id']).toBe(first.headers['webhook-id']);
  expect(new Webhook(secret).verify(second.body, second.headers)).toMatchObject({
    type: 'call.finished',
    data: { callId: id },
  });
  await until(async () => (await admin.get('/v1/webhooks')).items[0].pending === 0);
  expect((await admin.get('/v1/webhooks')).items[1].lastError).toContain('not a public address');
  expect(hidden.requests).toEqual([]);

  await stack.sql(
    `UPDATE webhook_deliveries SET created_at = now() - interval '3 days' WHERE tenant_id = $1`,
    [admin.tenantId],
  );
  await until(async () => (await admin.get('/v1/webhooks')).items[1].pending === 0);
  expect((await admin.get('/v1/webhooks')).items[1].failed).toBeGreaterThan(0);
});

test('a webhook that answers 410 gets nothing more, and one that sends Retry-After is left alone until then', async () => {
  const admin = await stack.tenant();
  const times: number[] = [];
  const gone = await startUpstream((_, response) => response.writeHead(410).end());
  const busy = await startUpstream((_, response) =>
    response.writeHead(times.push(Date.now()) === 1 ? 429 : 204, { 'retry-after': '3' }).end(),
  );
  for (const { url } of [gone, busy])
    await admin.ok('POST', '/v1/webhooks', { url, types: ['call.finished'] });
  const list = async () => (await admin.get('/v1/webhooks')).items;
  await admin.call('datetime');
  await until(async () => (await list()).every(({ lastError }: any) => lastError));

  await admin.call('datetime');

  await until(() => times.length === 3);
  expect(times[1]! - times[0]!).toBeGreaterThanOrEqual(3000);
  expect(gone.requests).toHaveLength(1);
  expect((await list())[0]).toMatchObject({ disabledAt: expect.any(String), pending: 0, failed: 1 });

  // As when they expire.
  await stack.sql('DELETE FROM webhook_deliveries WHERE tenant_id = $1', [admin.tenantId]);
  const { stdout } = await runCli(['webhook', 'list'], {
    SKILLYARD_URL: admin.url,
    SKILLYARD_KEY: admin.key,
  });
  expect(stdout.split('\n').filter((line) => line.includes('410 Gone'))).toEqual([
    expect.stringContaining(gone.url),
  ]);
});

test("a webhook's test is signed and gated, and its attempts are listed up to a bound", async () => {
  const admin = await stack.tenant();
  let status = 204;
  const receiver = await startUpstream((_, response) => response.writeHead(status).end());
  const hidden = await startUpstream(undefined, '127.0.0.2');
  const add = ({ url }: { url: string }) =>
    admin.ok('POST', '/v1/webhooks', { url, types: ['call.finished'] });
  const attempts = async () => (await admin.get(`/v1/webhooks/${id}/deliveries`)).items;
  const { id, secret } = await add(receiver);
  expect(await admin.ok('POST', `/v1/webhooks/${id}/test`)).toMatchObject({ status: 204, error: null });
  const [sent] = receiver.requests as any[];
  expect(new Webhook(secret).verify(sent.body, sent.headers)).toMatchObject({ type: 'webhook.test' });

  await Promise.all(Array.from({ length: 105 }, () => admin.call('datetime')));
  await until(() => receiver.requests.length === 106);
  await until(async () => (await admin.get('/v1/webhooks')).items[0].pending === 0);
  status = 500;
  const env = { SKILLYARD_URL: admin.url, SKILLYARD_KEY: admin.key };
  expect(await runCli(['webhook', 'test', id], env)).toMatchObject({ code: 1, stdout: 'HTTP 500\n' });
  const [failed, delivered] = await attempts();
  expect([failed.error, delivered.type, delivered.error]).toEqual(['HTTP 500', 'call.finished', null]);
  expect(await stack.sql('SELECT FROM webhook_attempts WHERE webhook_id = $1', [id])).toHaveLength(100);

  // A hundred later failures do not make the last success unknown.
  await stack.sql(`UPDATE webhook_attempts SET error = 'HTTP 500' WHERE webhook_id = $1`, [id]);
  const oldest = (await attempts()).at(-1);
  await stack.sql('UPDATE webhook_attempts SET error = NULL WHERE id = $1', [oldest.id]);
  await admin.ok('POST', `/v1/webhooks/${id}/test`);
  expect(await attempts()).toHaveLength(100);
  expect((await admin.get('/v1/webhooks')).items).toMatchObject([{ lastDeliveredAt: oldest.at, pending: 0 }]);

  const refused = await admin.ok('POST', `/v1/webhooks/${(await add(hidden)).id}/test`);
  expect(refused).toMatchObject({ status: null, error: expect.stringContaining('not a public address') });
  expect(hidden.requests).toEqual([]);
});

test("the credentials in a webhook's address are sent as Basic credentials", async () => {
  const [admin, receiver] = [await stack.tenant(), await startUpstream()];
  await admin.ok('POST', '/v1/webhooks', {
    url: `http://hook:p%40ss@${receiver.host}/`,
    types: ['call.finished'],
  });
  await admin.call('datetime');
  expect((await until(() => receiver.requests[0]))!.headers.authorization).toBe(`Basic ${btoa('hook:p@ss')}`);
});

test('P5: large events are queued for a webhook a page at a time, and none is skipped', async () => {
  const admin = await stack.tenant();
  const receiver = await startUpstream();
  const { id } = await admin.ok('POST', '/v1/webhooks', { url: receiver.url, types: ['reminder.fired'] });
  await stack.sql(
    `INSERT INTO events (tenant_id, type, data)
     SELECT tenant_id, 'reminder.fired', json_build_object('n', n, 'text', repeat('a', 500000))
     FROM webhooks, generate_series(1, 12) n WHERE id = $1`,
    [id],
  );
  await until(() => receiver.requests.length >= 12);
  expect(new Set(receiver.requests.map(({ body }) => JSON.parse(body).data.n)).size).toBe(12);
});

test('a stream ends with its key', async () => {
  const admin = await stack.tenant();
  const reviewer = await admin.withKey({ role: 'reviewer' });
  const stream = await reviewer.fetch('GET', '/v1/events', undefined, { accept: 'text/event-stream' });
  await admin.ok('DELETE', `/v1/keys/${reviewer.keyId}`);
  await admin.call('datetime');
  expect(await stream.text()).not.toContain('call.finished');
});

test("other tenants' busy webhooks do not keep a quiet tenant's waiting", async () => {
  const slow = await startUpstream(
    (_, response) => void setTimeout(() => response.writeHead(204).end(), 1000),
  );
  const quick = await startUpstream();
  const [quiet, ...busy] = await Promise.all([stack.tenant(), stack.tenant(), stack.tenant()]);
  await quiet.ok('POST', '/v1/webhooks', { url: quick.url, types: ['call.finished'] });
  for (const admin of busy)
    for (let n = 0; n < 16; n++)
      await admin.ok('POST', '/v1/webhooks', { url: `${slow.url}/${admin.tenantId}/${n}` });
  const ids = [busy.map(({ tenantId }) => tenantId)];
  await stack.sql(
    `INSERT INTO webhook_deliveries (tenant_id, webhook_id, event_id, payload)
     SELECT tenant_id, id, '0-' || n, '{}' FROM webhooks, generate_series(1, 1000) n WHERE tenant_id = ANY ($1)`,
    ids,
  );
  try {
    await until(() => new Set(slow.requests.map(({ url }) => url)).size === 32);
    await quiet.call('datetime');
    await until(() => quick.requests.length > 0);
    for (const admin of busy)
      for (const { pending } of (await admin.get('/v1/webhooks')).items) expect(pending).toBeGreaterThan(0);
  } finally {
    await stack.sql('DELETE FROM webhook_deliveries WHERE tenant_id = ANY ($1)', ids);
  }
});

test("P5: a transaction that waits for a lock holds back its own tenant's events, and no other's", async () => {
  const [busy, quiet] = [await stack.tenant(), await stack.tenant()];
  const { keyId } = await busy.withKey({});
  const holder = new pg.Client(stack.env.SKILLYARD_DATABASE_URL);
  await holder.connect();
  const countEvents = async (api: typeof busy) =>
    (await api.get('/v1/events?type=call.finished')).items.length;
  try {
    await holder.query(`BEGIN; ${DECLARE_NO_EVENTS}; SELECT FROM api_keys WHERE id = '${keyId}' FOR UPDATE`);
    const [{ pid }] = (await holder.query('SELECT pg_backend_pid() AS pid')).rows;
    const revoking = busy.ok('DELETE', `/v1/keys/${keyId}`);
    const waiting = 'SELECT FROM pg_stat_activity WHERE $1 = ANY (pg_blocking_pids(pid))';
    await until(async () => (await stack.sql(waiting, [pid])).length === 1);
    for (const api of [busy, quiet]) await api.call('datetime');
    await until(async () => (await countEvents(quiet)) === 1);
    expect(await countEvents(busy)).toBe(0);
    await holder.query('COMMIT');
    await revoking;
    await until(async () => (await countEvents(busy)) === 1);
  } finally {
    await holder.end();
  }
});
