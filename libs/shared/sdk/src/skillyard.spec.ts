import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { expect, jest, test } from '@jest/globals';
import { Skillyard } from './skillyard.js';

/** Answers requests in turn; status 0 drops the connection. */
async function scripted(...replies: [status: number, body?: object][]) {
  const seen: { method?: string; key?: unknown }[] = [];
  const server = createServer(({ method, headers }, response) => {
    const [status, body] = replies[seen.push({ method, key: headers['idempotency-key'] }) - 1]!;
    if (status === 0) response.destroy();
    else response.writeHead(status, { connection: 'close' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { seen, url, client: new Skillyard({ url, key: 'k' }) };
}

test('a call is retried under one idempotency key, then waited for', async () => {
  const { client, seen } = await scripted(
    [0],
    [503, { code: 'unavailable', error: 'Down.' }],
    [202, { id: 'c', status: 'running', finishedAt: null }],
    [200, { id: 'c', status: 'succeeded', finishedAt: 'now' }],
  );
  expect(await client.call('echo')).toMatchObject({ status: 'succeeded' });
  expect(seen.map(({ method }) => method)).toEqual(['POST', 'POST', 'POST', 'GET']);
  expect(seen.slice(0, 3).map(({ key }) => key)).toEqual(
    Array(3).fill(expect.stringMatching(String(seen[0]!.key))),
  );
  expect(seen[0]!.key).toHaveLength(36);
});

test('a refusal, and a POST that is not safe to repeat, are not retried', async () => {
  const { client, seen } = await scripted([429, { code: 'rate_limited', error: 'Later.' }], [0]);
  await expect(client.call('echo')).rejects.toMatchObject({
    status: 429,
    code: 'rate_limited',
    message: 'Later.',
  });
  await expect(client.request('POST', '/v1/keys', { body: {} })).rejects.toMatchObject({
    code: 'unreachable',
  });
  expect(seen).toHaveLength(2);
});

test('an empty idempotency key counts as none, so nothing is sent twice without a key', async () => {
  const ended = { id: 'c', status: 'succeeded', finishedAt: 'now' };
  const { client, seen } = await scripted([0], [200, ended], [200, ended], [0], [200, ended]);
  await client.call('echo', {}, { idempotencyKey: '' });
  await client.submit('echo', {}, { idempotencyKey: '' });
  expect(seen.map(({ key }) => key)).toEqual([expect.any(String), seen[0]!.key, expect.any(String)]);
  await expect(client.request('POST', '/v1/runs', { idempotencyKey: '' })).rejects.toMatchObject({
    code: 'unreachable',
  });
});

test('a path or an id cannot lead to another route', async () => {
  const { client, seen } = await scripted([204]);
  for (const attempt of [
    () => client.deleteFile('../users/alice'),
    () => client.getFile('/data/a/../../keys'),
    () => client.cancel('..'),
    () => client.getCall('.'),
    () => client.request('DELETE', '/v1/files/%2E%2e/users/alice'),
  ])
    await expect(attempt()).rejects.toMatchObject({ code: 'invalid_request' });
  expect(seen).toEqual([]);
  await client.deleteFile('..a/.../%2e%2e/b..');
  expect(seen).toHaveLength(1);
});

test('a wait outlasts a restart, and one that gives up says how to get the call back', async () => {
  const running = { id: 'c', status: 'running', finishedAt: null };
  const restarting = await scripted([202, running], [0], [502], [200, { ...running, finishedAt: 'now' }]);
  expect(await new Skillyard({ url: restarting.url, retries: 0 }).call('echo')).toMatchObject({
    finishedAt: 'now',
  });

  const { url, seen } = await scripted([202, running], [0], [0]);
  const impatient = new Skillyard({ url, retries: 0, outageMs: 0 });
  const errors = [await impatient.call('echo').catch((e) => e), await impatient.call('echo').catch((e) => e)];
  expect(errors).toMatchObject([
    { code: 'unreachable', callId: 'c', idempotencyKey: seen[0]!.key },
    { code: 'unreachable', idempotencyKey: seen[2]!.key },
  ]);
  expect(errors[1].callId).toBeUndefined();
});

test.each([
  ['NaN', NaN],
  ['Map', new Map([[1, 2]])],
  ['Promise', Promise.resolve(1)],
  ['invalid Date', new Date('x')],
  ['ArrayBuffer', new ArrayBuffer(1)],
  ['Blob', new Blob(['a'])],
  ['Error', new Error('Why')],
])('P8: a value that JSON cannot hold is warned of: %s', async (kind, limit) => {
  const warn = jest.spyOn(console, 'warn').mockImplementation(() => undefined);
  const { client } = await scripted([200, {}], [200, {}]);
  await client.submit('echo', { whole: [1, null, {}, [], new Date(0), new URL('http://a.test')] });
  await client.submit('echo', { limit });
  expect(warn.mock.calls).toEqual([[expect.stringContaining(`cannot hold "limit" (${kind})`)]]);
  warn.mockRestore();
});

test('P8: bytes are uploaded as they are, and a stream is refused', async () => {
  const bodies: string[] = [];
  const server = createServer(async (request, response) => {
    bodies.push((await buffer(request)).toString('hex'));
    response.writeHead(204, { connection: 'close' }).end();
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const client = new Skillyard({
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    key: 'k',
  });
  const bytes = Uint8Array.of(0, 255, 2);
  for (const content of [Buffer.from(bytes), bytes.buffer, bytes.subarray(1), new DataView(bytes.buffer, 2)])
    await client.putFile('a.png', content);
  for (const content of [new Blob(['a']).stream(), Readable.from(['a'])])
    await expect(client.putFile('a.png', content as any)).rejects.toMatchObject({ code: 'invalid_request' });
  await expect(client.request('PUT', '/v1/files/a', { body: Readable.from(['a']) })).rejects.toThrow(
    'stream',
  );
  expect(bodies).toEqual(['00ff02', '00ff02', 'ff02', '02']);
});

test('a misplaced parameter or option is refused, or warned of by an untyped method', async () => {
  const { client, seen } = await scripted([204]);
  for (const input of [{ params: { name: 'X', user: 'ana' } }, { params: { name: 'X' }, user: 'ana' }])
    await expect(client.delete('/v1/secrets/{name}', input)).rejects.toMatchObject({
      code: 'invalid_request',
      message: expect.stringContaining('user'),
    });
  expect(seen).toEqual([]);
  const warn = jest.spyOn(console, 'warn').mockImplementation(() => undefined);
  await client.request('POST', '/v1/keys', { json: {} } as object);
  expect(warn.mock.calls).toEqual([[expect.stringContaining('"json" is not an option')]]);
  warn.mockRestore();
});

test.each(['end', 'destroy'] as const)('a followed stream that is cut by %s names its call', async (cut) => {
  const server = createServer((_, response) => {
    response.write('event: status\ndata: {"status":"running","finishedAt":null}\n\n', () => response[cut]());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const client = new Skillyard({
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    retries: 0,
    outageMs: 0,
  });
  await expect(Array.fromAsync(client.follow('c'))).rejects.toMatchObject({
    code: 'unreachable',
    callId: 'c',
  });
  server.close();
});

test.each([true, false])(
  'a followed stream that ends early goes on where it stopped (old output kept: %s)',
  async (isKept) => {
    const frames = [
      'event: status\ndata: {"status":"running","finishedAt":null}\n\n',
      'event: output\ndata: {"text":"one"}\n\n',
      'event: output\ndata: {"text":"two"}\n\n',
      'event: status\ndata: {"status":"succeeded","finishedAt":"now"}\n\n',
    ];
    let streams = 0;
    const server = createServer((_, response) =>
      response.end((++streams === 1 ? frames.slice(0, 2) : frames.toSpliced(1, isKept ? 0 : 1)).join('')),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const client = new Skillyard({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
    const events = await Array.fromAsync(client.follow('c'), ({ data }: any) => data.text ?? data.status);
    expect(events).toEqual(['running', 'one', 'two', 'succeeded']);
    server.close();
  },
);

test.each([
  ['authorization', 'first\nsecond', undefined],
  ['authorization', '\ufeffkey', undefined],
  ['idempotency-key', 'k', 'заказ-1'],
])(
  'a value that cannot go in the header %s is no outage, and is not quoted',
  async (name, key, idempotencyKey) => {
    const { url } = await scripted();
    const client = new Skillyard({ url, key, retries: 0 });
    await expect(client.request('POST', '/v1/calls', { idempotencyKey })).rejects.toMatchObject({
      code: 'invalid_request',
      message: `The header ${name} cannot be sent as it is. Look for a line break or a character outside Latin-1.`,
    });
  },
);
