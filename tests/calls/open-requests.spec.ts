import { once } from 'node:events';
import { request } from 'node:http';
import { beforeAll, expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { answerMcp } from '../support/mcp-answers.js';
import { holdAtRow, revokeWhileStoring } from '../support/revocation.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

const stack = Stack.shared();
const STREAM = { accept: 'text/event-stream' };
let admin: Api;

const hold = () => admin.call('echo', { message: 'for the living' }, { waitMs: 0 });
const approve = ({ id }: { id: string }) => admin.ok('POST', `/v1/calls/${id}/approve`, {});

/** Opens an event stream, and collects its text in the background. */
async function follow(api: Api, path: string) {
  const reader = (await api.fetch('GET', path, undefined, STREAM))
    .body!.pipeThrough(new TextDecoderStream())
    .getReader();
  const stream = { text: '', isOver: false, close: () => reader.cancel() };
  void (async () => {
    for (let chunk; !(chunk = await reader.read()).done;) stream.text += chunk.value;
    stream.isOver = true;
  })();
  return stream;
}

beforeAll(async () => {
  admin = await stack.tenant();
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'echo', effect: 'ask' }] });
});

test.each([
  ['revoked', (key: Api) => admin.ok('DELETE', `/v1/keys/${key.keyId}`)],
  ['expired', (key: Api) => stack.sql('UPDATE api_keys SET expires_at = now() WHERE id = $1', [key.keyId])],
])("P8: a key's open waits and streams end when it is %s", async (_, end) => {
  const [reviewer, call] = [await admin.withKey({ role: 'reviewer' }), await hold()];
  const wait = reviewer.send('GET', `/v1/calls/${call.id}?waitMs=50000`);
  const streams = [
    await follow(reviewer, `/v1/calls/${call.id}/events`),
    await follow(reviewer, '/v1/events'),
  ];
  await end(reviewer);
  expect(await wait).toMatchObject({ status: 401, body: { code: 'unauthenticated' } });
  await until(() => streams.every(({ isOver }) => isOver));
});

test.each([
  ['POST', '/v1/keys', {}],
  ['POST', '/v1/keys', { 'content-length': 30 }],
  ['PUT', '/v1/files/late.json', {}],
  ['POST', '/v1/skills', { 'content-type': 'application/json' }],
])('P8: %s %s with %j does not outlive its key', async (method, path, headers) => {
  const key = await admin.withKey({ role: 'admin' });
  const held = request(stack.url + path, {
    method,
    headers: { ...headers, authorization: `Bearer ${key.key}` },
  });
  const ending = once(held, 'response').then(
    ([{ statusCode }]) => statusCode,
    ({ code }) => code,
  );
  await new Promise((sent) => held.write('{"name":"late",', sent));
  await key.get('/v1/keys');
  await admin.ok('DELETE', `/v1/keys/${key.keyId}`);
  // A small body is read before its key is checked.
  if ('content-length' in headers) held.end('"role":"admin"}');
  expect([401, 'ECONNRESET']).toContain(await ending);
  expect((await admin.get('/v1/keys')).items.map(({ name }: any) => name)).not.toContain('late');
});

test('P8: a request that waits for memory is admitted with the rights that its key has by then', async () => {
  const owner = await stack.tenant();
  const key = await owner.withKey({});
  // Each bracket counts as a value, so two of these do not fit at once.
  const message = '['.repeat(900_000);
  let waiting;
  await holdAtRow(
    stack,
    { table: 'tenants', id: owner.tenantId, statement: '%tenants%' },
    () => owner.ok('PUT', '/v1/policy', { rules: [], warnings: [message] }),
    async () => {
      const held = request(`${stack.url}/v1/calls`, {
        method: 'POST',
        headers: { authorization: `Bearer ${key.key}` },
      });
      waiting = once(held, 'response').then(([reply]) => reply.resume().statusCode);
      await once(held.end(JSON.stringify({ tool: 'echo', args: { message } })), 'finish');
      await key.get('/v1/calls');
      await owner.ok('PATCH', `/v1/keys/${key.keyId}`, { tools: ['datetime'] });
    },
  );
  expect(await waiting).toBe(403);
});

test.each([
  ['POST', 'revoked', 'DELETE', undefined, 401],
  ['PATCH', 'revoked', 'DELETE', undefined, 401],
  ['DELETE', 'revoked', 'DELETE', undefined, 401],
  ['POST', 'narrowed', 'PATCH', { maxTier: 'SAFE' }, 403],
  ['PATCH', 'narrowed', 'PATCH', { maxTier: 'SAFE' }, 403],
])(
  'P8: a %s of a key uses no rights of an admin who is being %s',
  async (method, _, change, patch, status) => {
    const owner = await stack.tenant();
    const [key, other] = [await owner.withKey({ role: 'admin' }), await owner.withKey({})];
    const [path, body] =
      method === 'POST' ? ['/v1/keys', { name: 'late', role: 'admin' }] : [`/v1/keys/${other.keyId}`, {}];
    let reply: { status: number } | undefined;
    await holdAtRow(
      stack,
      { table: 'api_keys', id: key.keyId, statement: '%api_keys%' },
      () => owner.ok(change, `/v1/keys/${key.keyId}`, patch),
      () => {
        void key.send(method, path, { ...body, maxTier: 'PRIVILEGED' }).then((given) => (reply = given));
        const waiting = `SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted AND objid = hashtext($1)::oid`;
        return until(async () => reply ?? (await stack.sql(waiting, [owner.tenantId])).length);
      },
    );
    await until(() => reply);
    expect(reply?.status).toBe(status);
  },
);

test('P8: a policy is not saved if its key is revoked meanwhile', async () => {
  const owner = await stack.tenant();
  const key = await owner.withKey({ role: 'admin' });
  const { status } = await holdAtRow(
    stack,
    { table: 'tenants', id: owner.tenantId, statement: '%tenants%' },
    () => key.send('PUT', '/v1/policy', { rules: [] }),
    () => owner.ok('DELETE', `/v1/keys/${key.keyId}`),
  );
  expect([status, (await owner.get('/v1/policy')).version]).toEqual([401, 0]);
});

test('P8: a model is not set if its key is revoked meanwhile', async () => {
  const owner = await stack.tenant();
  const key = await owner.withKey({ role: 'admin' });
  const { status } = await holdAtRow(
    stack,
    { table: 'tenants', id: owner.tenantId, statement: '%tenants%' },
    () => key.send('PUT', '/v1/model', { provider: 'openai', model: 'late', baseUrl: stack.url }),
    () => owner.ok('DELETE', `/v1/keys/${key.keyId}`),
  );
  expect([status, (await owner.get('/v1/audit?action=model.set')).items]).toEqual([401, []]);
});

test.each(['revoked_at', 'expires_at'])(
  'P8: a key that passed the guard before its %s changes nothing',
  async (column) => {
    const [key, { id }] = [await admin.withKey({ role: 'admin' }), await hold()];
    await key.get('/v1/me');
    // The gateway is not told, so its cache lets the key in.
    await stack.sql(`UPDATE api_keys SET ${column} = now() - interval '1 ms' WHERE id = $1`, [key.keyId]);
    const replies = await Promise.all([
      key.send('PUT', '/v1/secrets/LATE', { value: 'a-late-value', hosts: ['127.0.0.1'] }),
      key.send('POST', '/v1/webhooks', { url: stack.url, types: ['draft.created'] }),
      key.send('POST', '/v1/schedules', { kind: 'reminder', text: 'Tea', at: 'in 2 hours' }),
      key.send('DELETE', '/v1/users/ada'),
      key.send('POST', `/v1/calls/${id}/reject`, {}),
    ]);
    expect(replies.map(({ status }) => status)).toEqual([401, 401, 401, 401, 401]);
    expect((await admin.get(`/v1/audit?actor=key:${key.keyId}`)).items).toEqual([]);
  },
);

test('P8: a call is not approved by a key that is revoked meanwhile', async () => {
  const [reviewer, { id }] = [await admin.withKey({ role: 'reviewer' }), await hold()];
  const { status } = await holdAtRow(
    stack,
    { table: 'calls', id, statement: '%"approvals"%' },
    () => reviewer.send('POST', `/v1/calls/${id}/approve`, {}),
    () => admin.ok('DELETE', `/v1/keys/${reviewer.keyId}`),
  );
  expect([status, (await admin.get(`/v1/calls/${id}`)).status]).toEqual([401, 'awaiting_approval']);
});

test('P8: a turn whose key is revoked during a wait collects no later result', async () => {
  const key = await admin.withKey({ role: 'admin' });
  const [held, ended] = [await hold(), await admin.call('datetime')];
  const collect = ({ id }: { id: string }) => `<skill>get_call_result(id="${id}")</skill>`;
  const message = `<skill>datetime()</skill>${collect(held)}${collect(ended)}`;
  const turn = key.ok('POST', '/v1/turns', { format: 'wasp', message, waitMs: 50_000 });
  await until(async () => (await admin.get(`/v1/calls?keyId=${key.keyId}&status=succeeded`)).items.length);
  await admin.ok('DELETE', `/v1/keys/${key.keyId}`);
  expect((await turn).calls.at(-1)).toMatchObject({ status: 'refused', error: { code: 'not_started' } });
});

test('P8: a download does not outlive its key', async () => {
  await admin.ok('PUT', '/v1/files/large.bin', Buffer.alloc(40 << 20));
  const key = await admin.withKey({ role: 'admin' });
  const [download, events] = [await key.fetch('GET', '/v1/files/large.bin'), await follow(key, '/v1/events')];
  await admin.ok('DELETE', `/v1/keys/${key.keyId}`);
  await until(() => events.isOver);
  await expect(download.arrayBuffer()).rejects.toThrow('terminated');
});

test("a browser's stream ends when it signs out", async () => {
  const signIn = await admin.fetch('POST', '/v1/session', {});
  const headers = { cookie: signIn.headers.get('set-cookie')!.split(';')[0]!, 'x-requested-with': 'test' };
  const stream = await fetch(`${stack.url}/v1/events`, { headers: { ...headers, ...STREAM } });
  expect(stream.status).toBe(200);
  await fetch(`${stack.url}/v1/session`, { method: 'DELETE', headers });
  expect(await stream.text()).toContain(': open');
});

test('P5: hundreds of waits and streams of one call are all served', async () => {
  const call = await hold();
  const waits = Array.from({ length: 150 }, () => admin.ended(call));
  const streams = await Promise.all(waits.map(() => follow(admin, `/v1/calls/${call.id}/events`)));
  await approve(call);
  expect(new Set((await Promise.all(waits)).map(({ status }) => status))).toEqual(new Set(['succeeded']));
  await until(() => streams.every(({ isOver }) => isOver));
  for (const { text } of streams) expect(text.match(/"status":"succeeded"/g)).toHaveLength(1);
});

test('streams that share a feed each get their own events, once and in order, from any cursor', async () => {
  const owner = await stack.tenant();
  const [ada, bob] = [await owner.withKey({}), await owner.withKey({})];
  const idsIn = ({ text }: { text: string }) => [...text.matchAll(/"callId":"(.+?)"/g)].map(([, id]) => id);
  const call = async (api: Api) => (await api.call('echo', { message: 'hi' })).id;
  const all = await follow(owner, '/v1/events?type=call.finished&cursor=0-0');
  const early = [await call(ada), await call(bob), await call(ada)];
  await until(() => idsIn(all).length === 3);
  // More than the feed keeps, so a stream from the start has to read the table and then join the feed.
  await stack.sql(
    `INSERT INTO events (tenant_id, type, data) SELECT $1, 'test.filler', '{}' FROM generate_series(1, 2500)`,
    [owner.tenantId],
  );
  const middle = await call(bob);
  await until(() => idsIn(all).length === 4);
  const adas = await follow(ada, '/v1/events?cursor=0-0&limit=1');
  const fillers = await follow(owner, '/v1/events?type=test.filler&cursor=0-0');
  const late = [await call(bob), await call(ada)];
  await until(() => idsIn(all).length === 6 && idsIn(adas).length === 3);
  expect(idsIn(all)).toEqual([...early, middle, ...late]);
  expect(idsIn(adas)).toEqual([early[0], early[2], late[1]]);
  await until(() => fillers.text.match(/^id: /gm)?.length === 2500);
  await Promise.all([all, adas, fillers].map((stream) => stream.close()));
});

test('a page of large events ends early, and streams still get them all, live or from the table', async () => {
  const owner = await stack.tenant();
  const numbersIn = ({ text }: { text: string }) =>
    [...text.matchAll(/"n":(\d+)/g)].map(([, n]) => Number(n));
  const live = await follow(owner, '/v1/events');
  await stack.sql(
    `INSERT INTO events (tenant_id, type, data)
      SELECT $1, 'test.large', json_build_object('n', n, 'text', repeat('x', 800000)) FROM generate_series(1, 10) n`,
    [owner.tenantId],
  );
  await until(() => numbersIn(live).length === 10);
  // The feed has kept only the last five.
  const late = await follow(owner, '/v1/events?cursor=0-0');
  await until(() => numbersIn(late).length === 10);
  for (const stream of [live, late]) expect(numbersIn(stream)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
  await Promise.all([live, late].map((stream) => stream.close()));

  const first = await owner.get('/v1/events?limit=1000');
  const second = await owner.get(`/v1/events?limit=1000&cursor=${first.nextCursor}`);
  expect([first, second].map(({ items }) => items.map(({ data }: any) => data.n))).toEqual([
    [1, 2, 3],
    [4, 5, 6],
  ]);
});

test('P8: an install whose key is revoked meanwhile does not become current', async () => {
  const owner = await stack.tenant();
  const files = { 'SKILL.md': '---\nname: late\ndescription: Comes late.\n---\nText.' };
  expect(await revokeWhileStoring(stack, owner, '/v1/skills', { files })).toMatchObject({
    status: 401,
    body: { code: 'unauthenticated' },
  });
  expect((await owner.send('GET', '/v1/skills/late')).status).toBe(404);
});

test('P8: an import whose key is revoked meanwhile installs nothing', async () => {
  const owner = await stack.tenant();
  const key = await owner.withKey({ role: 'admin' });
  let revokes = false;
  const { url, requests } = await startUpstream(async ({ body }, response) => {
    const { id, method } = JSON.parse(body || '{}');
    if (revokes && method === 'tools/list') await owner.ok('DELETE', `/v1/keys/${key.keyId}`);
    if (id === undefined) return response.writeHead(202).end();
    return answerMcp(id, method);
  });
  const entry = (token: string) => ({ url, headers: { Authorization: `Bearer ${token}` } });
  await owner.ok('POST', '/v1/connectors/import', {
    config: { mcpServers: { kept: entry('the-old-token') } },
  });
  revokes = true;
  // Two are installed at once, so the third starts after the revocation.
  const mcpServers = { late: entry('a-new-token'), later: entry('a-new-token'), kept: entry('a-new-token') };
  const { body } = await key.send('POST', '/v1/connectors/import', { config: { mcpServers } });
  expect(body.items).toMatchObject(
    Array(3).fill({ status: 'failed', error: expect.stringContaining('revoked') }),
  );
  expect((await owner.send('GET', '/v1/skills/late')).status).toBe(404);
  expect((await owner.get('/v1/secrets')).items).toMatchObject([{ name: 'kept_Authorization' }]);
  await owner.call('kept__ask');
  expect(requests.findLast(({ body }) => body.includes('tools/call'))?.headers.authorization).toBe(
    'Bearer the-old-token',
  );
});
