import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import pg from 'pg';
import { installEffects } from '../support/counting-skill.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

let stack: Stack;

beforeAll(async () => {
  stack = await Stack.start({
    SKILLYARD_WORKER_LANES: 'in-process',
    SKILLYARD_MAX_LISTENERS: '2',
    SKILLYARD_LEASE_MS: '8000',
    SKILLYARD_MAX_TOOLS: '30',
    SKILLYARD_MAX_SKILL_BYTES: '2000000',
    SKILLYARD_MAX_ARTIFACT_BYTES: '250000',
  });
});
afterAll(() => stack.stop());

/** Holds whatever locks the statement takes while `work` runs. */
async function whileLocked(statement: string, work: () => Promise<unknown>) {
  const client = new pg.Client(stack.env.SKILLYARD_DATABASE_URL);
  await client.connect();
  try {
    await client.query(`BEGIN; ${statement}`);
    await work();
  } finally {
    await client.end();
  }
}

const blockedQueries = (start: string) =>
  stack.sql(
    `SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query ILIKE $1`,
    [start],
  );

test('P5: past its cap of waits and streams a tenant gets 429, its calls are still accepted, and others are served', async () => {
  const [noisy, quiet] = [await stack.tenant(), await stack.tenant()];
  const open = () => noisy.fetch('GET', '/v1/events', undefined, { accept: 'text/event-stream' });
  const streams = [await open(), await open()];
  const refused = await open();
  expect([refused.status, ((await refused.json()) as any).code]).toEqual([429, 'tenant_busy']);
  expect((await noisy.send('POST', '/v1/calls', { tool: 'echo', args: { message: 'hi' } })).status).toBe(202);
  expect((await quiet.call('echo', { message: 'hi' })).status).toBe('succeeded');
  await Promise.all(streams.map(({ body }) => body!.cancel()));
  await until(async () => (await noisy.call('echo', { message: 'hi' })).status === 'succeeded');
});

test("P5: a tenant's stuck queries leave connections for the others", async () => {
  const [noisy, quiet] = [await stack.tenant(), await stack.tenant()];
  let saves: Promise<unknown>[] = [];
  await whileLocked(`SELECT FROM tenants WHERE id = '${noisy.tenantId}' FOR NO KEY UPDATE`, async () => {
    saves = Array.from({ length: 30 }, () => noisy.ok('PUT', '/v1/policy', { rules: [] }));
    await until(async () => (await blockedQueries('%FROM tenants%')).length === 4);
    expect((await quiet.get('/v1/keys')).items).toHaveLength(1);
  });
  await Promise.all(saves);
});

test.each([
  ['/v1/audit', 'SELECT FROM audit_heads WHERE tenant_id = ID FOR UPDATE'],
  ['/v1/audit/checkpoint', 'SELECT FROM audit_heads WHERE tenant_id = ID FOR UPDATE'],
  ['/v1/stats/calls', 'UPDATE call_count_cursors SET event_id = event_id WHERE tenant_id = ID'],
  ['/api/marketplace/search', 'LOCK registry_items'],
  ['/api/v1/catalog', 'LOCK registry_items'],
])("P5: a tenant's stuck reads of %s leave the connections that look up keys", async (path, lock) => {
  const [noisy, quiet] = [await stack.tenant(), await stack.tenant()];
  await noisy.get(path);
  let reads: Promise<unknown>[] = [];
  await whileLocked(lock.replace('ID', `'${noisy.tenantId}'`), async () => {
    reads = Array.from({ length: 30 }, () => noisy.get(path));
    await until(async () => (await blockedQueries('%')).length > 0);
    expect((await (await quiet.withKey({ role: 'admin' })).get('/v1/keys')).items).toHaveLength(2);
  });
  await Promise.all(reads);
});

test("P5: a locked call does not keep another tenant's lease from being renewed", async () => {
  const [noisy, quiet] = [await stack.tenant(), await stack.tenant()];
  const [theirs, mine] = [await installEffects(noisy), await installEffects(quiet)];
  const [locked, call] = [await theirs.start('locked'), await mine.start('free')];
  const leaseEnd = async () =>
    (await stack.sql('SELECT lease_until FROM calls WHERE id = $1', [call.id]))[0].lease_until;
  await whileLocked(`SELECT FROM calls WHERE id = '${locked.id}' FOR UPDATE`, async () => {
    for (let renewals = 0; renewals < 2; renewals++) {
      const before = await leaseEnd();
      await until(async () => (await leaseEnd()) > before);
    }
  });
  expect((await quiet.get(`/v1/calls/${call.id}`)).status).toBe('running');
});

test('P8: a 503 for a write that Postgres never confirmed says that the call may exist', async () => {
  const admin = await stack.tenant();
  await admin.call('echo', { message: 'warm' });
  await whileLocked(`SELECT FROM tenants WHERE id = '${admin.tenantId}' FOR UPDATE`, async () => {
    const reply = admin.send('POST', '/v1/calls', { tool: 'echo', args: { message: 'hi' } });
    const { pid } = await until(async () => (await blockedQueries('%WITH given%'))[0]);
    await stack.sql('SELECT pg_terminate_backend($1)', [pid]);
    const { status, body } = await reply;
    expect([status, body.code]).toEqual([503, 'unavailable']);
    expect(body.error).toContain(`may still run. Look for it at /v1/calls/${body.unconfirmedCallId}`);
  });
});

test('P8: a tool that loses Postgres fails as unavailable, in plain words', async () => {
  const admin = await stack.tenant();
  await whileLocked('LOCK memories', async () => {
    const call = admin.call('memory', { action: 'store', text: 'The key is under the mat.' });
    const { pid } = await until(async () => (await blockedQueries('%memories%'))[0]);
    await stack.sql('SELECT pg_terminate_backend($1)', [pid]);
    const message = 'Postgres cannot be reached. The effect may or may not have happened.';
    expect(await call).toMatchObject({
      status: 'failed',
      output: message,
      error: { code: 'unavailable', message },
    });
  });
});

test('P5: a tenant is erased in many short transactions', async () => {
  const admin = await stack.tenant();
  await stack.sql(`
    CREATE TABLE erased (txid xid8 DEFAULT pg_current_xact_id());
    CREATE FUNCTION note_erased() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
      AS 'BEGIN INSERT INTO erased DEFAULT VALUES; RETURN NULL; END';
    CREATE TRIGGER note AFTER DELETE ON events FOR EACH ROW EXECUTE FUNCTION note_erased();
    INSERT INTO events (tenant_id, type, data) SELECT '${admin.tenantId}', 'test.filler', '{}' FROM generate_series(1, 20000)`);
  await stack.operator.ok('DELETE', `/v1/tenants/${admin.tenantId}`);
  const [{ total, largest }] = await stack.sql(
    'SELECT sum(count)::int AS total, max(count)::int AS largest FROM (SELECT count(*) FROM erased GROUP BY txid) batches',
  );
  expect(total).toBe(20_000);
  expect(largest).toBeLessThanOrEqual(4096);
});

test("P5: a tenant's artifacts stop at their limit, and other tenants' do not", async () => {
  const [noisy, quiet] = [await stack.tenant(), await stack.tenant()];
  const message = 'a'.repeat(100_000);
  for (let index = 0; index < 2; index++)
    expect((await noisy.call('echo', { message })).artifacts).toHaveLength(1);
  expect(await noisy.call('echo', { message })).toMatchObject({
    status: 'failed',
    error: { code: 'too_large', message: expect.stringContaining('limit of 250000 bytes') },
  });
  expect((await noisy.call('echo', { message: 'short' })).status).toBe('succeeded');
  expect((await quiet.call('echo', { message })).artifacts).toHaveLength(1);
});

test('P5: artifacts count while they are being written, and stop counting twice once they are stored', async () => {
  const admin = await stack.tenant();
  const store = (size: number) => admin.call('echo', { message: 'a'.repeat(size) });
  let calls: Promise<any>[] = [];
  // One call waits to write its bytes, and the other to remove its refused artifact.
  await whileLocked('LOCK blob_chunks', async () => {
    calls = [store(150_000), store(150_000)];
    await until(async () => (await blockedQueries('%blob%')).length >= 2);
  });
  // A large call takes more than this stack's two places, so the second did not wait.
  const ended = [];
  for (const call of await Promise.all(calls)) ended.push(await admin.ended(call));
  expect(ended.map(({ status }) => status).sort()).toEqual(['failed', 'succeeded']);
  expect((await store(90_000)).artifacts).toHaveLength(1);
});

test("P5: a tenant's exports of calls take turns, and leave connections for its other requests", async () => {
  const admin = await stack.tenant();
  await admin.call('echo', { message: 'hi' });
  let exports: Promise<string>[] = [];
  const blocked = () => blockedQueries('SELECT "public"."refusals"%');
  await whileLocked('LOCK refusals', async () => {
    exports = Array.from({ length: 30 }, () => admin.get('/v1/activity/export.csv'));
    await until(async () => (await blocked()).length > 0);
    for (let request = 0; request < 10; request++) await admin.get('/v1/keys');
    expect(await blocked()).toHaveLength(1);
  });
  for (const csv of await Promise.all(exports)) expect(csv).toContain('echo');
});

test("P5: masks do not grow a tenant's artifacts past their limit", async () => {
  const admin = await stack.tenant();
  await admin.ok('PUT', '/v1/policy', { rules: [], redact: { patterns: ['\\d'] } });
  const { id } = await admin.call('echo', { message: '1 '.repeat(50_000) });
  await stack.sql(`UPDATE calls SET finished_at = finished_at - interval '20 s' WHERE id = $1`, [id]);
  await until(async () => (await admin.get(`/v1/calls/${id}`)).redacted);
  expect((await admin.get(`/v1/calls/${id}`)).artifacts).toMatchObject([{ size: '[redacted]'.length }]);
});

test('P5: a stream of a large call takes several places under the cap', async () => {
  const admin = await stack.tenant();
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'echo', effect: 'ask' }] });
  const { id } = await admin.call('echo', { message: 'x'.repeat(100_000) });
  const stream = await admin.fetch('GET', `/v1/calls/${id}/events`);
  await until(async () => (await admin.send('GET', `/v1/calls/${id}?waitMs=1`)).status === 429);
  await stream.body!.cancel();
  await until(async () => (await admin.send('GET', `/v1/calls/${id}?waitMs=1`)).status === 200);
});

test("P5: a tenant's tools stop at their limit, also by way of a rollback", async () => {
  const admin = await stack.tenant();
  const files = (name: string, count: number) => ({
    'manifest.json': JSON.stringify({
      skill_id: name,
      description: 'An API',
      endpoints: Array.from({ length: count }, (_, n) => ({ id: `e${n}`, url: 'https://api.test/' })),
    }),
  });
  for (const count of [20, 5]) await admin.install(files('first', count));
  await admin.install(files('second', 20));
  const refused = { code: 'too_large', error: expect.stringContaining('30 tools') };
  expect((await admin.send('POST', '/v1/skills', { files: files('third', 6) })).body).toMatchObject(refused);
  expect((await admin.send('POST', '/v1/skills/first/rollback', {})).body).toMatchObject(refused);

  await admin.install(files('second', 5));
  const rollBack = (name: string) => admin.send('POST', `/v1/skills/${name}/rollback`, {});
  const replies = await Promise.all(['first', 'second'].map(rollBack));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 413]);
});

test("P5: a skill that takes long to store does not hold up other tenants' events", async () => {
  const [noisy, quiet] = [await stack.tenant(), await stack.tenant()];
  const client = new pg.Client(stack.env.SKILLYARD_DATABASE_URL);
  await client.connect();
  // This lock blocks writes, and takes no transaction number itself.
  await client.query('BEGIN; LOCK skill_files IN SHARE MODE');
  const installing = noisy.install({ 'SKILL.md': '---\nname: slow\ndescription: Slow.\n---\nText.' });
  try {
    await until(async () => (await blockedQueries('INSERT INTO%skill_files%')).length === 1);
    await quiet.call('datetime');
    await until(async () => (await quiet.get('/v1/events?type=call.finished')).items.length === 1);
  } finally {
    await client.end();
  }
  await installing;
});

test("P5: a tenant's hanging webhook endpoints leave a slot for another's", async () => {
  const hanging = await startUpstream(() => undefined);
  const receiver = await startUpstream();
  for (const noisy of [await stack.tenant(), await stack.tenant()]) {
    for (let n = 0; n < 20; n++)
      await noisy.ok('POST', '/v1/webhooks', { url: `${hanging.url}/${n}`, types: ['call.finished'] });
    await noisy.call('datetime');
  }
  await until(() => hanging.requests.length >= 32);
  const quiet = await stack.tenant();
  await quiet.ok('POST', '/v1/webhooks', { url: receiver.url, types: ['call.finished'] });
  await quiet.call('datetime');
  await until(() => receiver.requests.length > 0);
  // No hanging attempt has timed out and freed its slot.
  expect(await stack.sql('SELECT FROM webhook_deliveries WHERE last_error IS NOT NULL')).toEqual([]);
  for (const server of [hanging, receiver]) server.close();
});

test("P5: connections are closed once too much of a tenant's replies is unread", async () => {
  const admin = await stack.tenant();
  const message = 'x'.repeat(1_000_000);
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'echo', effect: 'ask' }] });
  const { id } = await admin.call('echo', { message });
  await stack.sql(
    `UPDATE calls SET args = json_build_object('message', repeat('x', 40000000)) WHERE id = $1`,
    [id],
  );
  const replies: IncomingMessage[] = [];
  for (let n = 0; n < 10; n++) {
    const request = get(`${stack.url}/v1/calls/${id}`, { headers: { authorization: `Bearer ${admin.key}` } });
    replies.push((await once(request, 'response'))[0]);
  }
  const isWhole = (reply: IncomingMessage) =>
    reply.toArray().then(
      () => true,
      () => false,
    );
  expect([await isWhole(replies[0]!), await isWhole(replies[9]!)]).toEqual([false, true]);
  for (const reply of replies) reply.destroy();
});

test("P5: empty files count towards a tenant's stored skills", async () => {
  const admin = await stack.tenant();
  const install = (name: string) =>
    admin.install({
      'SKILL.md': `---\nname: ${name}\ndescription: Notes.\n---\nNotes.`,
      ...Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`${n}.txt`, ''])),
    });
  await install('first');
  await expect(install('second')).rejects.toThrow('over the limit of 2000000 bytes');
});
