import { once } from 'node:events';
import { connect } from 'node:net';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Redis } from 'ioredis';
import { modernClient } from '../mcp/support.js';
import type { Api } from '../support/api.js';
import { installEffects } from '../support/counting-skill.js';
import { Stack } from '../support/stack.js';
import { startStores, type Stores } from '../support/stores.js';
import { until } from '../support/until.js';

// These tests flush and stop the stores, so they have their own. Two slots make a backlog easy to build.
let stores: Stores;
let stack: Stack;

beforeAll(async () => {
  stores = await startStores(['fsync=off']);
  stack = await Stack.start(
    {
      SKILLYARD_WORKER_LANES: 'in-process',
      SKILLYARD_IN_PROCESS_SLOTS: '2',
      SKILLYARD_DRAIN_MS: '20000',
    },
    { gateways: 2 },
  );
});

afterAll(async () => {
  await stack.stop();
  await stores.stop();
});

async function newTenant() {
  const admin = await stack.tenant();
  return { admin, effects: await installEffects(admin) };
}

async function flushRedis() {
  const client = new Redis(stores.redis.url);
  await client.flushall();
  client.disconnect();
}

const queue = (admin: Api, tag: string) => admin.call('effects__now', { tag }, { waitMs: 0 });
const expireLeases = () =>
  stack.sql(`UPDATE calls SET lease_until = now() - interval '1 s' WHERE status = 'running'`);

test('P1: calls queued when Redis is flushed still run, once each', async () => {
  const { admin, effects } = await newTenant();
  const { child } = stack.workers.at(-1)!;
  child.kill('SIGSTOP');
  const tags = Array.from({ length: 20 }, (_, index) => `t${index}`);
  const calls = await Promise.all(tags.map((tag) => queue(admin, tag)));
  await flushRedis();
  child.kill('SIGCONT');
  for (const call of calls) expect((await admin.ended(call)).status).toBe('succeeded');
  expect(effects.tags().sort()).toEqual(tags.sort());
});

test('P5: a tenant with a backlog cannot take every slot', async () => {
  const { admin, effects } = await newTenant();
  const backlog = await Promise.all(
    Array.from({ length: 30 }, (_, index) =>
      admin.call('effects__hold', { tag: `b${index}` }, { waitMs: 0 }),
    ),
  );
  await until(() => effects.held.size === 1);
  expect(await (await stack.tenant()).call('echo', { message: 'quiet' })).toMatchObject({
    status: 'succeeded',
  });
  expect(effects.tags()).toHaveLength(1);
  effects.releaseAll();
  for (const call of backlog) expect((await admin.ended(call)).status).toBe('succeeded');
});

test('waiting calls do not run once cancelled, too old, or their key is revoked', async () => {
  const { admin, effects } = await newTenant();
  const agent = await admin.withKey({});
  const blocker = await effects.start('blocker');
  const [cancelled, old, revoked] = [
    await queue(admin, 'cancelled'),
    await queue(admin, 'old'),
    await queue(agent, 'revoked'),
  ];
  await admin.ok('POST', `/v1/calls/${cancelled.id}/cancel`);
  await stack.sql(`UPDATE calls SET queued_at = now() - interval '61 minutes' WHERE id = $1`, [old.id]);
  expect(await admin.ended(old)).toMatchObject({ status: 'timed_out', error: { code: 'queue_timeout' } });
  await admin.ok('DELETE', `/v1/keys/${agent.keyId}`);
  effects.release('blocker');
  await admin.ended(blocker);
  expect(await admin.ended(revoked)).toMatchObject({
    status: 'rejected',
    error: { code: 'key_revoked' },
    startedAt: null,
  });
  expect(effects.tags()).toEqual(['blocker']);
  await until(async () => (await agent.at(stack.gateways[0]!).send('GET', '/v1/me')).status === 401);
});

test('of 100 PRIVILEGED calls racing through two gateways 20 are admitted, and no more after a flush', async () => {
  const { admin } = await newTenant();
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'effects__now', tier: 'PRIVILEGED' }] });
  const race = (count: number) =>
    Promise.all(
      Array.from({ length: count }, (_, index) =>
        admin
          .at(stack.gateways[index % 2]!)
          .send('POST', '/v1/calls', { tool: 'effects__now', args: { tag: 'x' } }),
      ),
    );
  const replies = await race(100);
  expect(replies.filter(({ status }) => status === 200)).toHaveLength(20);
  expect(replies.filter(({ status }) => status === 429)).toHaveLength(80);
  expect(Number(replies.find(({ status }) => status === 429)!.headers.get('retry-after'))).toBeGreaterThan(
    3500,
  );

  await flushRedis();
  expect((await race(10)).map(({ status }) => status)).toEqual(Array(10).fill(429));

  await stack.sql(`UPDATE calls SET created_at = now() - interval '61 minutes' WHERE id = $1`, [
    replies.find(({ status }) => status === 200)!.body.id,
  ]);
  await flushRedis();
  expect((await race(10)).filter(({ status }) => status === 200)).toHaveLength(1);
});

test('P2: a worker frozen past its lease changes nothing when it wakes', async () => {
  const { admin, effects } = await newTenant();
  const call = await effects.start('frozen');
  const frozen = stack.workers.at(-1)!;
  await stack.addWorker();
  frozen.child.kill('SIGSTOP');
  effects.release('frozen');
  await expireLeases();
  expect(await admin.ended(call)).toMatchObject({ status: 'interrupted', error: { code: 'worker_lost' } });
  frozen.child.kill('SIGCONT');
  await frozen.stop();
  expect((await admin.ended(call)).status).toBe('interrupted');
  expect(effects.count('frozen')).toBe(1);
});

test('P1, P2: a killed worker interrupts its call, and only a repeatable one starts again', async () => {
  const [single, repeatable] = [await newTenant(), await newTenant()];
  await stack.sql('UPDATE skills SET repeatable = true WHERE tenant_id = $1', [repeatable.admin.tenantId]);
  await installEffects(repeatable.admin).then((effects) => (repeatable.effects = effects));
  const calls = [await single.effects.start('killed'), await repeatable.effects.start('killed')];
  await stack.workers.at(-1)!.stop('SIGKILL');
  repeatable.effects.releaseAll();
  await expireLeases();
  await stack.addWorker();
  expect(await single.admin.ended(calls[0])).toMatchObject({ status: 'interrupted', attempt: 1 });
  expect(await repeatable.admin.ended(calls[1])).toMatchObject({ status: 'succeeded', attempt: 2 });
  expect(single.effects.count('killed')).toBe(1);
  expect(
    (await single.admin.get(`/v1/audit?callId=${calls[0].id}`)).items.map(({ action }: any) => action),
  ).toEqual(['call.interrupted', 'call.accepted']);
});

test('P2: a pure built-in starts again after a lost worker, three times at most', async () => {
  const admin = await stack.tenant();
  const { child } = stack.workers.at(-1)!;
  child.kill('SIGSTOP');
  const calls = [];
  for (const attempt of [2, 3]) {
    const call = await admin.call('echo', { message: 'again' }, { waitMs: 0 });
    await stack.sql(`UPDATE calls SET status = 'running', attempt = $2, started_at = now() WHERE id = $1`, [
      call.id,
      attempt,
    ]);
    calls.push(call);
  }
  await expireLeases();
  child.kill('SIGCONT');
  expect(await Promise.all(calls.map((call) => admin.ended(call)))).toMatchObject([
    { status: 'succeeded', attempt: 3 },
    { status: 'interrupted', attempt: 3 },
  ]);
});

test('a cached key lapses even if no word of its revocation arrives', async () => {
  const agent = await (await stack.tenant()).withKey({});
  await agent.get('/v1/me');
  await stack.sql('UPDATE api_keys SET revoked_at = now() WHERE id = $1', [agent.keyId]);
  await until(async () => (await agent.send('GET', '/v1/me')).status === 401);
});

test('a stopping worker finishes what it runs and leaves the rest; with none left, calls are 503', async () => {
  const { admin, effects } = await newTenant();
  const running = await effects.start('draining');
  const waiting = await queue(admin, 'waiting');
  const worker = stack.workers.at(-1)!;
  const stopped = worker.stop();
  // Forgets the worker that was killed earlier, instead of waiting out its lease.
  await stack.sql('DELETE FROM workers');
  await until(
    async () =>
      (await admin.send('POST', '/v1/calls', { tool: 'datetime', waitMs: 0 })).body.code ===
      'tool_unavailable',
  );
  await until(() => stack.logs().includes(`"pid":${worker.child.pid},"service":"worker","msg":"stopping"`));
  // The heartbeat goes on, or other workers would remove this worker's sandboxes.
  await until(
    async () =>
      (await stack.sql(`SELECT FROM workers WHERE alive_until > now() AND offer -> 'lanes' = '[]'`)).length >
      0,
  );
  effects.release('draining');
  await stopped;
  expect(worker.child.exitCode).toBe(0);
  expect((await admin.ended(running)).status).toBe('succeeded');
  expect((await admin.get(`/v1/calls/${waiting.id}`)).status).toBe('queued');
  await stack.addWorker();
  expect((await admin.ended(waiting)).status).toBe('succeeded');
});

test.each(['redis', 'postgres'] as const)(
  'while %s is down requests get 503, and service returns unaided',
  async (store) => {
    const { admin, effects } = await newTenant();
    const running = await effects.start('through');
    await stores[store].stop();
    await until(async () => (await admin.send('GET', '/readyz')).status === 503);
    expect(
      await admin.send('POST', '/v1/calls', { tool: 'effects__now', args: { tag: 'refused' } }),
    ).toMatchObject({ status: 503, body: { code: 'unavailable' } });
    if (store === 'postgres') {
      for (const path of ['/api/skills/approve', '/api/skills/reject'])
        expect((await admin.send('POST', path, { skill_id: 'any' })).status).toBe(503);
      expect((await admin.send('GET', '/api/skills/pending')).status).toBe(503);
    }
    expect((await admin.send('GET', '/healthz')).status).toBe(200);
    effects.release('through');

    await stores.restart(store);
    await until(async () => (await admin.call('echo', { message: 'back' })).status === 'succeeded');
    expect((await admin.ended(running)).status).toBe('succeeded');
    expect(effects.tags()).toEqual(['through']);
  },
);

test('calls that a turn or an MCP client made before Redis went down keep their ids', async () => {
  const [{ admin, effects }, other] = [await newTenant(), await newTenant()];
  const message =
    '<skill>effects__hold(tag="first")</skill><skill>effects__now(tag="second")</skill><skill>datetime()</skill>';
  const turn = () => admin.send('POST', '/v1/turns', { format: 'wasp', message });
  const client = await modernClient(other.admin);
  const waiting = turn();
  const following = client.callTool({ name: 'effects__hold', arguments: { tag: 'mcp' } });
  await until(() => effects.held.size + other.effects.held.size === 2);
  await stores.redis.stop();
  effects.releaseAll();
  other.effects.releaseAll();
  const [partial, result, refused] = [await waiting, await following, await turn()];
  await stores.restart('redis');
  await until(async () => (await admin.call('echo', { message: 'back' })).status === 'succeeded');

  expect(partial.body.calls).toMatchObject([
    { status: 'succeeded' },
    { error: { code: 'unavailable' } },
    { error: { code: 'not_started' } },
  ]);
  expect(refused.status).toBe(503);
  const [{ id }] = (await other.admin.get('/v1/calls')).items;
  expect(result._meta).toMatchObject({ 'skillyard/call': { id } });
});

test('P4: a call whose audit entry cannot be written does not happen, uses no limit, and spares its neighbours', async () => {
  const [broken, sound] = [await newTenant(), await newTenant()];
  await broken.admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'effects__now', perHour: 1 }] });
  await stack.sql(
    `ALTER TABLE audit_entries ADD CONSTRAINT refuse CHECK (tenant_id <> '${broken.admin.tenantId}' OR call_id IS NULL)`,
  );
  const replies = await Promise.all(
    [sound, broken, sound].map(({ admin }) =>
      admin.send('POST', '/v1/calls', { tool: 'effects__now', args: { tag: 'x' } }),
    ),
  );
  expect(replies.map(({ status }) => status)).toEqual([200, 500, 200]);
  expect((await broken.admin.get('/v1/calls')).items).toEqual([]);
  expect(broken.effects.tags()).toEqual([]);
  await stack.sql('ALTER TABLE audit_entries DROP CONSTRAINT refuse');
  expect((await broken.admin.call('effects__now', { tag: 'x' })).status).toBe('succeeded');
});

test('a connection that never sent a request does not keep a gateway from stopping', async () => {
  const gateway = stack.gateways[0]!;
  const socket = connect(Number(new URL(gateway.url).port), '127.0.0.1');
  await once(socket, 'connect');
  await (await stack.tenant()).at(gateway).get('/v1/me');
  await Promise.all([gateway.stop(), once(socket.resume(), 'close')]);
  expect(gateway.child.exitCode).toBe(0);
});
