import { Readable } from 'node:stream';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Skillyard } from '#shared/sdk';
import type { Api } from '../support/api.js';
import { installEffects } from '../support/counting-skill.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

const stack = Stack.shared();
let admin: Api;
let effects: Awaited<ReturnType<typeof installEffects>>;

beforeAll(async () => {
  admin = await stack.tenant();
  effects = await installEffects(admin);
});

describe('a call', () => {
  test('gives its result, and reads the same afterwards', async () => {
    const call = await admin.call('calculate', { expression: '2 ^ 10' }, { user: 'ada', session: 's1' });
    expect(call).toMatchObject({
      tier: 'SAFE',
      status: 'succeeded',
      output: '2 ^ 10 = 1024',
      data: { value: 1024 },
      error: null,
    });
    expect(await admin.get(`/v1/calls/${call.id}`)).toEqual(call);
    expect((await admin.get('/v1/calls?user=ada&session=s1&tool=calculate')).items).toEqual([call]);
  });

  test('P8: a tool that fails is a 200 that says so', async () => {
    const reply = await admin.send('POST', '/v1/calls', { tool: 'calculate', args: { expression: '1/0' } });
    expect(reply).toMatchObject({
      status: 200,
      body: { status: 'failed', error: { code: 'bad_expression' } },
    });
  });

  test('is a 202 until it ends, and can be waited for and followed', async () => {
    const reply = await admin.send('POST', '/v1/calls', {
      tool: 'effects:hold',
      args: { tag: 'slow' },
      waitMs: 1,
    });
    expect(reply.status).toBe(202);
    await until(() => effects.held.has('slow'));
    const statuses = [];
    for await (const { data } of new Skillyard(admin).follow(reply.body.id)) {
      if (statuses.push((data as any).status) === 1) effects.release('slow');
    }
    expect(statuses).toEqual(['running', 'succeeded']);
  });

  test('that is cancelled or times out really stops', async () => {
    const running = await effects.start('cancel');
    expect(await admin.ok('POST', `/v1/calls/${running.id}/cancel`)).toMatchObject({ status: 'cancelled' });
    expect((await admin.send('POST', `/v1/calls/${running.id}/cancel`)).status).toBe(409);
    expect(await admin.call('effects__hold', { tag: 'late' }, { timeoutMs: 300 })).toMatchObject({
      status: 'timed_out',
      error: { code: 'timeout' },
    });
    await until(() => effects.held.size === 0);
  });

  test('keeps output past the limit whole, as an artifact', async () => {
    expect(await admin.call('echo', { message: 'a'.repeat(8000) })).toMatchObject({
      truncated: false,
      artifacts: [],
    });
    const message = `${'a'.repeat(7999)}😀`;
    const call = await admin.call('echo', { message });
    expect(call).toMatchObject({ truncated: true, output: 'a'.repeat(7999) });
    const download = await admin.send('GET', call.artifacts[0].url);
    expect(download.body).toBe(message);
    expect(download.headers.get('content-disposition')).toMatch(/^attachment/);
    expect(Object.fromEntries(download.headers)).toMatchObject({
      'content-security-policy': "sandbox; default-src 'none'",
      'x-content-type-options': 'nosniff',
    });
  });

  test('keeps data past the limit as an artifact', async () => {
    const upstream = await startUpstream(() => 'a'.repeat(1024 * 1024));
    const call = await admin.call('http_request', { url: upstream.url });
    expect(call).toMatchObject({
      status: 'succeeded',
      data: null,
      truncated: true,
      artifacts: [{ name: 'output.txt' }, { name: 'data.json' }],
    });
  });

  test('a thousand at once each get their own result', async () => {
    const messages = Array.from({ length: 1000 }, (_, index) => `m${index}`);
    const outputs: string[] = [];
    const pending = messages.entries();
    await Promise.all(
      Array.from({ length: 50 }, async () => {
        for (const [index, message] of pending)
          outputs[index] = (await admin.call('echo', { message })).output;
      }),
    );
    expect(outputs).toEqual(messages);
    expect(await new Skillyard(admin).all('/v1/calls', { tool: 'echo', limit: 400 })).toHaveLength(1002);
  });

  test('with U+0000 or a lone surrogate ends, verifies and harms no neighbour', async () => {
    const tags = ['a\0b', 'plain', '\ud800', 'also plain'];
    const calls = await Promise.all(tags.map((tag) => admin.call('effects__now', { tag })));
    expect(calls.map(({ data }) => data.tag)).toEqual(tags);
    expect((await admin.get(`/v1/calls/${calls[0].id}`)).args.tag).toBe('a\0b');
    expect(await admin.get('/v1/audit/verify')).toMatchObject({ intact: true });
  });
});

describe('P3: an idempotency key', () => {
  const send = (key: string, tag: string, extra = {}) =>
    admin.send(
      'POST',
      '/v1/calls',
      { tool: 'effects__now', args: { tag }, ...extra },
      { 'idempotency-key': key },
    );

  test('gives the same call however often it is sent, and 409 for another request', async () => {
    const replies = await Promise.all(
      Array.from({ length: 10 }, (_, index) => send('k1', 'once', { waitMs: 20_000 + index })),
    );
    expect(new Set(replies.map(({ status, body }) => `${status} ${body.id}`)).size).toBe(1);
    expect(effects.count('once')).toBe(1);
    expect(await send('k1', 'other')).toMatchObject({ status: 409, body: { code: 'idempotency_conflict' } });
  });

  test('belongs to one API key, uses up no limit, and outlasts a change of policy', async () => {
    const tenant = await stack.tenant();
    await tenant.ok('PUT', '/v1/policy', { rules: [{ tool: 'echo', perHour: 2 }] });
    const echo = (api: Api, key: string) =>
      api.send('POST', '/v1/calls', { tool: 'echo', args: { message: 'hi' } }, { 'idempotency-key': key });
    const [first, ...repeats] = await Promise.all([1, 2, 3, 4].map(() => echo(tenant, 'k')));
    expect(repeats.map(({ body }) => body.id)).toEqual(Array(3).fill(first!.body.id));
    const others = await echo(await tenant.withKey({}), 'k');
    expect(others.status).toBe(200);
    expect(others.body.id).not.toBe(first!.body.id);
    expect((await echo(tenant, 'third')).status).toBe(429);
    await tenant.ok('PUT', '/v1/policy', { rules: [{ tool: '*', effect: 'deny' }] });
    expect((await echo(tenant, 'k')).body.id).toBe(first!.body.id);
  });

  test('sends no second POST when the first was committed and its reply dropped', async () => {
    const upstream = await startUpstream((_, response) => void response.destroy());
    const retry = () =>
      admin.ok(
        'POST',
        '/v1/calls',
        { tool: 'http_request', args: { url: upstream.url, method: 'POST' } },
        { 'idempotency-key': 'drop' },
      );
    const first = await retry();
    expect(first).toMatchObject({ status: 'failed', error: { code: 'upstream_failed' } });
    expect((await retry()).id).toBe(first.id);
    expect(upstream.requests).toHaveLength(1);
  });
});

describe('P8: bad input is refused with its cause, and nothing is stored', () => {
  const nested = (depth: number) =>
    `{"tool":"echo","args":{"message":${'['.repeat(depth - 2)}${']'.repeat(depth - 2)}}}`;

  test.each<[unknown, number, string, string]>([
    [{ tool: 'calculat' }, 404, 'tool_not_found', 'calculate'],
    [{ tool: 'echo', args: { message: 'a', extra: 1 } }, 422, 'invalid_arguments', 'extra'],
    [{ tool: 'echo', args: { message: 5 } }, 422, 'invalid_arguments', 'message: must be string'],
    [{ tool: 'echo' }, 422, 'invalid_arguments', 'message: is required'],
    [{ tool: 'echo', args: [] }, 422, 'invalid_request', 'args'],
    [{ tool: 'echo', argz: {} }, 422, 'invalid_request', 'argz'],
    [{ tool: 'echo', args: { message: 'a' }, user: 'a\0' }, 422, 'invalid_request', 'user'],
    [{ tool: 'echo', args: { message: 'a' }, timeoutMs: 3_600_001 }, 422, 'invalid_request', 'timeoutMs'],
    ['{"tool": ', 400, 'bad_request', 'not JSON'],
    [nested(64), 422, 'invalid_arguments', 'message'],
    [nested(65), 422, 'invalid_request', '64 levels'],
    [JSON.stringify({ tool: 'echo' }).padEnd(1024 * 1024 + 1), 413, 'too_large', '1048576'],
  ])('case %#', async (body, status, code, cause) => {
    const tenant = await stack.tenant();
    const reply = await tenant.send('POST', '/v1/calls', body);
    expect(reply).toMatchObject({ status, body: { status, code, error: expect.stringContaining(cause) } });
    expect(reply.headers.get('content-type')).toContain('application/problem+json');
    expect((await tenant.get('/v1/calls')).items).toEqual([]);
  });

  test('but a quoted number, JSON in a string and a byte-order mark are understood', async () => {
    const upstream = await startUpstream();
    const endpoints = [
      { id: 'get', url: upstream.url, description: 'Gets', params: [{ name: 'n', type: 'integer' }] },
    ];
    await admin.install({ 'manifest.json': { skill_id: 'typed', description: 'Typed', endpoints } });
    expect((await admin.call('typed__get', { n: '5' })).args).toEqual({ n: 5 });
    expect((await admin.send('POST', '/v1/calls', { tool: 'typed__get', args: { n: '5.5' } })).status).toBe(
      422,
    );
    await admin.call('http_request', { url: upstream.url, headers: '{"x-a": "b"}' });
    expect(upstream.requests[1]!.headers['x-a']).toBe('b');
    expect((await admin.send('POST', '/v1/calls', '\ufeff{"tool":"datetime"}\r\n')).status).toBe(200);
  });
});

test('a tenant at its cap of unfinished calls gets 429 until one ends', async () => {
  const tenant = await stack.tenant();
  const own = await installEffects(tenant);
  await stack.operator.ok('PATCH', `/v1/tenants/${tenant.tenantId}`, { limits: { unfinishedCalls: 2 } });
  const [first] = [await own.start('a'), await own.start('b')];
  const third = () => tenant.send('POST', '/v1/calls', { tool: 'datetime' });
  expect(await third()).toMatchObject({ status: 429, body: { code: 'too_many_unfinished' } });
  own.releaseAll();
  await tenant.ended(first);
  expect((await third()).status).toBe(200);
});

test('datetime follows the time zone', async () => {
  const { data } = await admin.call('datetime', { tz: 'Asia/Kolkata' });
  expect(data.iso).toMatch(/\+05:30$/);
  expect(Date.parse(data.iso)).toBe(data.unix * 1000);
  expect(await admin.call('get_datetime')).toMatchObject({ tool: 'datetime', status: 'succeeded' });
  expect(await admin.call('datetime', { tz: 'Mars/Base' })).toMatchObject({ status: 'failed' });
});

test('a list reads on across pages, and a page of large calls ends early', async () => {
  const own = await stack.tenant();
  const ids = [];
  for (let index = 0; index < 80; index++)
    ids.unshift((await own.call('echo', { message: 'a'.repeat(index < 10 ? 1_000_000 : 1) })).id);
  const pages = [await own.get('/v1/calls?limit=1000')];
  while (pages.at(-1).nextCursor)
    pages.push(await own.get(`/v1/calls?limit=1000&cursor=${pages.at(-1).nextCursor}`));
  expect(pages.flatMap(({ items }) => items).map(({ id }) => id)).toEqual(ids);
  expect(pages[0].items.length).toBeGreaterThan(70);
  expect(pages.length).toBeGreaterThan(1);
  expect((await own.get('/v1/calls?limit=34')).nextCursor).toBe(ids[33]);
});

test('an endless download that carries a secret stops at the limit for a file', async () => {
  const upstream = await startUpstream((_, response) => {
    const endless = new Readable({ read: () => void endless.push(Buffer.alloc(1 << 20)) });
    return endless.pipe(response.setHeader('content-type', 'application/zip'));
  });
  const endpoints = [{ id: 'get', method: 'GET', url: upstream.url, description: 'Downloads' }];
  await admin.install({
    'manifest.json': { skill_id: 'big', description: 'Big', auth: { type: 'bearer' }, endpoints },
  });
  await admin.ok('PUT', '/v1/secrets/big', { value: 'a-long-token' });
  expect(await admin.call('big__get')).toMatchObject({ status: 'failed', error: { code: 'too_large' } });
});

test('a call gets 30 s, a command 60 s, and no command more than an hour', async () => {
  const own = await stack.tenant();
  const calls = [
    await own.call('echo', { message: 'a' }),
    await own.call('shell', { command: 'true' }),
    await own.call('python_exec', { code: '', timeout: 3601 }),
  ];
  const rows = await stack.sql('SELECT timeout_ms FROM calls WHERE id = ANY($1) ORDER BY id', [
    calls.map(({ id }) => id),
  ]);
  expect(rows.map((row) => row.timeout_ms)).toEqual([30_000, 60_000, 3_600_000]);
});

test('lists filter by status, tier and time', async () => {
  const tenant = await stack.tenant();
  const failed = await tenant.call('calculate', { expression: '1/0' });
  const done = await tenant.call('datetime');
  const ids = async (query: string) =>
    (await tenant.get(`/v1/calls?${query}`)).items.map(({ id }: any) => id);
  expect(await ids('status=failed')).toEqual([failed.id]);
  expect(await ids('status=succeeded&tier=SAFE')).toEqual([done.id]);
  expect(await ids(`since=${done.createdAt}`)).toEqual([done.id]);
  expect(await ids(`until=${done.createdAt}`)).toEqual([failed.id]);
  expect(await ids('status=queued')).toEqual([]);
});
