import { brotliCompressSync, deflateSync, gzipSync, zstdCompressSync } from 'node:zlib';
import type { ServerResponse } from 'node:http';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { addConnector, modernClient } from '../mcp/support.js';
import type { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';
import { startUpstream, type Upstream } from '../support/upstream.js';

const rows = Array.from({ length: 3000 }, (_, index) => `line ${index * 7919}`).join('\n');
const half = (bytes: Buffer) => bytes.subarray(0, bytes.length >> 1);
const send = (headers: Record<string, string>, body: string | Buffer) => (response: ServerResponse) =>
  response.writeHead(200, { 'content-type': 'text/plain', ...headers }).end(body);
const sendError = (encoding: string, body: Buffer) => (response: ServerResponse) =>
  response.writeHead(500, { 'content-encoding': encoding }).end(body);
const longKeys = Object.fromEntries(Array.from({ length: 9 }, (_, n) => [`${n}`.padStart(16_384, 'a'), n]));
const json = { 'content-type': 'application/json' };

const REPLIES: Record<string, (response: ServerResponse) => unknown> = {
  rows: send({}, rows),
  gzip: send({ 'content-encoding': 'gzip' }, gzipSync('whole')),
  gzipError: (response) =>
    response
      .writeHead(404, { 'content-type': 'text/plain', 'content-encoding': 'gzip' })
      .end(gzipSync('No such row')),
  cutGzipError: sendError('gzip', half(gzipSync(rows))),
  cutBrotliError: sendError('br', half(brotliCompressSync(rows))),
  cutDeflateError: sendError('deflate', half(deflateSync(rows))),
  brotliError: sendError('br', brotliCompressSync('whole')),
  deflateError: sendError('deflate', deflateSync('whole')),
  emptyBrotliError: sendError('br', Buffer.alloc(0)),
  emptyDeflateError: sendError('deflate', Buffer.alloc(0)),
  emptyGzipError: (response) => response.writeHead(401, { 'content-encoding': 'gzip' }).end(),
  manyObjects: send(json, JSON.stringify(Array(300_000).fill({}))),
  jsonLd: send(
    { 'content-type': 'text/html' },
    `<script type="application/ld+json">{"a":[${'{},'.repeat(4e5)}1]}</script>`,
  ),
  emptyGzip: send({ 'content-encoding': 'gzip', 'content-length': '0' }, ''),
  cutGzip: send({ 'content-encoding': 'gzip' }, half(gzipSync(rows))),
  cutBrotli: send({ 'content-encoding': 'br' }, half(brotliCompressSync(rows))),
  cutZstd: send({ 'content-encoding': 'zstd' }, half(zstdCompressSync(rows))),
  brotli: send({ 'content-encoding': 'br' }, brotliCompressSync('whole')),
  stackedBrotli: send({ 'content-encoding': 'br, br' }, brotliCompressSync(brotliCompressSync(rows))),
  cutFile: send({ 'content-type': 'image/png', 'content-encoding': 'gzip' }, half(gzipSync(rows))),
  halfKnown: send({ 'content-type': 'image/png', 'content-encoding': 'gzip, identity' }, gzipSync(rows)),
  longKeys: send(json, JSON.stringify(longKeys)),
  notGzip: send({ 'content-encoding': 'gzip' }, rows),
  dropped: (response) => {
    response.writeHead(200, { 'content-length': 500 }).write('start', () => response.destroy());
    return response;
  },
  cutJson: send(json, '{"rows":[1,2,3'),
  deepJson: send(json, '['.repeat(9000) + ']'.repeat(9000)),
  latin1: send({}, Buffer.from('café', 'latin1')),
  badShiftJis: send({ 'content-type': 'text/csv; charset=shift_jis' }, Buffer.from([0x41, 0xff, 0x82])),
  longLatin1: send({}, Buffer.alloc(11 << 20, 'café ', 'latin1')),
  latin1File: send({ 'content-disposition': 'attachment' }, Buffer.from('["café"]', 'latin1')),
  labelledFile: send(
    { 'content-type': 'application/octet-stream; charset=latin1' },
    Buffer.from('["café"]', 'latin1'),
  ),
  ids: send(json, '{"id":1234567890123456789,"note":"1234567890123456789"}'),
  spaced: send(json, `{"id":1234567890123456789${' '.repeat(2e6)}}`),
  large: send(json, `{"id":1234567890123456789,"rows":[${'1,'.repeat(7e5)}1]}`),
};

let admin: Api;
let upstream: Upstream;
const get = (name: string, method = 'GET') =>
  admin.call('http_request', { url: `${upstream.url}/${name}`, method });

beforeAll(async () => {
  admin = await Stack.shared().tenant();
  upstream = await startUpstream(({ url }, response) => REPLIES[url.slice(1)]!(response));
});
afterAll(() => upstream.close());

test.each([
  ['cutGzip', /cut short or damaged: unexpected end of file/],
  ['cutBrotli', /cut short or damaged/],
  ['cutZstd', /encoding zstd, which is not supported/],
  ['stackedBrotli', /encoding br, br, which/],
  ['cutFile', /cut short or damaged/],
  ['halfKnown', /encoding gzip, identity, which/],
  ['longKeys', /over 8 keys of more than 16383 characters/],
  ['notGzip', /cut short or damaged: incorrect header check/],
  ['dropped', /cut short or damaged/],
  ['cutJson', /JSON stops before the end/],
  ['deepJson', /nested 9000 levels deep/],
  ['latin1', /not UTF-8/],
  ['badShiftJis', /character set that it names/],
  ['longLatin1', /not UTF-8/],
])('P8: a cut or undecodable reply fails and names the cause: %s', async (name, cause) => {
  expect(await get(name)).toMatchObject({
    status: 'failed',
    error: { message: expect.stringMatching(cause) },
  });
});

test('fetch_url refuses an undecodable page too', async () => {
  const { error } = await admin.call('fetch_url', { url: `${upstream.url}/latin1` });
  expect(error.message).toContain('not UTF-8');
});

test('an artifact is read in its character set, or not at all', async () => {
  const [unlabelled, labelled] = [
    (await get('latin1File')).artifacts[0],
    (await get('labelledFile')).artifacts[0],
  ];
  for (const [select, output] of [
    [undefined, '["café"]'],
    ['[0]', '"café"'],
  ]) {
    expect((await admin.call('artifact', { id: unlabelled.id, select })).error.message).toContain('UTF-8');
    expect((await admin.call('artifact', { id: labelled.id, select })).output).toBe(output);
  }
  const { content } = await (
    await modernClient(admin)
  ).callTool({
    name: 'http_request',
    arguments: { url: `${upstream.url}/latin1File` },
  });
  expect(content).toContainEqual({
    type: 'resource',
    resource: expect.objectContaining({ blob: btoa('["café"]') }),
  });
});

test('read_file refuses lines that are not UTF-8, and gives the others', async () => {
  await admin.ok('PUT', '/v1/files/mixed.txt', Buffer.from('plain\ncafé\n', 'latin1'));
  expect((await admin.call('read_file', { path: 'mixed.txt' })).error.code).toBe('not_text');
  expect((await admin.call('read_file', { path: 'mixed.txt', max_lines: 1 })).data).toMatchObject({
    content: 'plain\n',
    lines: 2,
  });
});

test('read_file goes on at the first line that it did not give', async () => {
  await admin.ok('PUT', '/v1/files/long.txt', `${'x'.repeat(1023)}\n`.repeat(300));
  const { data, artifacts } = await admin.call('read_file', { path: 'long.txt' });
  expect(data.content).toHaveLength(128 * 1024);
  expect(await admin.get(artifacts[0].url)).toMatch(/x\n\[Continue with start_line=129.\]$/);
});

test("a request, a model's reply and an MCP server's reply that are not UTF-8 fail", async () => {
  const latin1 = (value: object) => Buffer.from(JSON.stringify(value), 'latin1');
  const owner = await Stack.shared().tenant();
  const request = latin1({ tool: 'echo', args: { message: 'café' } });
  expect((await owner.send('POST', '/v1/calls', request, json)).body.error).toContain('not UTF-8');
  const server = await startUpstream((_, response) => send(json, latin1({ text: 'café' }))(response));
  await owner.ok('PUT', '/v1/model', { provider: 'openai', model: 'm', baseUrl: server.url, apiKey: 'none' });
  expect((await owner.ok('POST', '/v1/runs', { prompt: 'Go' })).error.message).toContain('not UTF-8');
  await expect(addConnector(owner, 'latin', server)).rejects.toThrow('not UTF-8');
  server.close();
});

test('a whole compressed reply is read, and so is one with no body', async () => {
  expect((await get('gzip')).data.body).toBe('whole');
  expect((await get('gzip', 'HEAD')).status).toBe('succeeded');
  expect((await get('emptyGzip')).status).toBe('succeeded');
});

test('a 64-bit id keeps its digits in a reply of any size', async () => {
  const id = '1234567890123456789';
  expect((await get('ids')).data.body).toEqual({ id, note: id });
  expect((await get('spaced')).data.body).toEqual({ id });
  const large = await get('large');
  expect(large).toMatchObject({ status: 'succeeded', truncated: true, data: null });
  const { body } = await admin.get(large.artifacts.find(({ name }: any) => name === 'data.json').url);
  expect([body.id, body.rows.length]).toEqual([id, 700_001]);
});

test.each([
  ['application/json', (json: string) => json],
  ['text/event-stream', (json: string) => `event: message\r\ndata: ${json}\r\n\r\n`],
  ['text/event-stream; lines=CR', (json: string) => `event: message\rdata: ${json}\r\r`],
  ['text/event-stream; lines=many', (json: string) => `data: ${json.replaceAll('":', '":\ndata: ')}\n\n`],
])("an MCP server's 64-bit id keeps its digits, in %s of any size", async (type, frame) => {
  const server = await startUpstream(({ body }, response) => {
    const { id, method, params } = JSON.parse(body || '{}');
    const result = {
      initialize:
        '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"a","version":"1"}}',
      'tools/list': '{"tools":[{"name":"rows","inputSchema":{"type":"object"}}]}',
      'tools/call': `{"content":[],"structuredContent":{"id":1234567890123456789,"rows":[${'1,'.repeat(params?.arguments?.count)}1]}}`,
    }[method as string];
    if (id === undefined) return response.writeHead(202).end();
    const outcome = result ? `"result":${result}` : '"error":{"code":-32601,"message":"No such method"}';
    return response
      .writeHead(200, { 'content-type': type })
      .end(frame(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},${outcome}}`));
  });
  const owner = await Stack.shared().tenant();
  await owner.install({ 'connector.json': { name: 'table', mcp: { url: server.url } } });
  const [{ name }] = (await owner.get('/v1/skills/table')).tools;
  expect((await owner.call(name, { count: 1 })).data).toEqual({ id: '1234567890123456789', rows: [1, 1] });
  const large = await owner.call(name, { count: 700_000 });
  const data = await owner.get(large.artifacts.find(({ name }: any) => name === 'data.json').url);
  expect([large.status, data.id, data.rows.length]).toEqual(['succeeded', '1234567890123456789', 700_001]);
  server.close();
});

test("a Python skill's 64-bit id keeps its digits, in data of any size", async () => {
  await admin.install({
    'SKILL.md': '---\nname: rows\ndescription: Gives rows.\n---\nRows.',
    'fliiq.yaml': 'input_schema: {type: object}\n',
    'main.py': "async def handler(params):\n    return {'id': 2**63 - 1, 'rows': [{}] * params['count']}\n",
  });
  expect((await admin.call('rows', { count: 1 })).data).toEqual({ id: '9223372036854775807', rows: [{}] });
  const large = await admin.call('rows', { count: 400_000 });
  const data = await admin.get(large.artifacts.find(({ name }: any) => name === 'data.json').url);
  expect([large.status, data.id, data.rows.length]).toEqual(['succeeded', '9223372036854775807', 400_000]);
});

test('P5: many long keys are refused in a request, in a skill and in what a skill returns', async () => {
  await expect(admin.call('echo', longKeys)).rejects.toThrow('over 8 keys');
  const files = {
    'SKILL.md': '---\nname: keys\ndescription: Gives keys.\n---\nKeys.',
    'fliiq.yaml': 'input_schema: {type: object}\n',
    'main.py':
      "async def handler(params):\n    return {'a' * 16384 + str(n): n for n in range(params['count'])}\n",
  };
  const schema = JSON.stringify({ input_schema: { type: 'object', examples: [longKeys] } });
  await expect(admin.install({ ...files, 'fliiq.yaml': schema })).rejects.toThrow(
    'The skill has over 8 keys',
  );
  await admin.install(files);
  expect((await admin.call('keys', { count: 9 })).error.message).toContain('over 8 keys');
  expect(Object.values((await admin.call('keys', { count: 8 })).data)).toHaveLength(8);
});

test("P8: no key in a skill's data has a meaning of its own", async () => {
  await admin.install({
    'SKILL.md': '---\nname: marked\ndescription: Gives data.\n---\nData.',
    'fliiq.yaml': 'input_schema: {type: object}\n',
    'main.py': "async def handler(params):\n    return {'skillyard/json': 'text', 'total': 5}\n",
  });
  expect((await admin.call('marked')).data).toEqual({ 'skillyard/json': 'text', total: 5 });
});

test('a compressed error keeps its status and its text', async () => {
  expect((await get('gzipError')).data).toMatchObject({ status: 404, body: 'No such row' });
  expect(await get('emptyGzipError')).toMatchObject({ truncated: false, data: { status: 401, body: '' } });
});

test.each([
  ['brotliError', 'whole'],
  ['deflateError', 'whole'],
  ['emptyBrotliError', ''],
  ['emptyDeflateError', ''],
])('so does %s', async (name, body) => {
  expect(await get(name)).toMatchObject({ truncated: false, data: { status: 500, body } });
});

test.each(['cutGzipError', 'cutBrotliError', 'cutDeflateError'])(
  'P8: %s keeps its status, and says that it is cut',
  async (name) => {
    expect(await get(name)).toMatchObject({
      error: { code: 'http_error', message: 'HTTP 500' },
      output: expect.stringContaining('cut short or damaged: unexpected end of file'),
      truncated: true,
    });
  },
);

test('P5: replies that together are over the memory for parsed JSON all get their turn', async () => {
  const calls = await Promise.all(Array.from({ length: 4 }, () => get('manyObjects')));
  expect(calls.map(({ data }) => data.body.length)).toEqual(Array(4).fill(300_000));
});

test('scraped data that is too large for a call is kept whole as an artifact', async () => {
  const call = await admin.call('scrape', { url: `${upstream.url}/jsonLd`, extract: 'json_ld' });
  const file = call.artifacts.find(({ name }: any) => name === 'data.json');
  const { total, items } = await (await admin.fetch('GET', file.url)).json();
  expect([call.data, total, items[0].a.length]).toEqual([null, 1, 400_001]);
});

test('an overflowing result is masked once', async () => {
  const owner = await Stack.shared().tenant();
  const manifest = {
    skill_id: 'echoes',
    description: 'Echoes.',
    auth: { type: 'bearer' },
    endpoints: [{ id: 'get', method: 'GET', url: `${upstream.url}/rows` }],
  };
  await owner.install({ 'manifest.json': manifest });
  await owner.ok('PUT', '/v1/secrets/echoes', { value: 'e' });
  const [file] = (await owner.call('echoes__get')).artifacts;
  expect(await (await owner.fetch('GET', file.url)).text()).toBe(rows.replaceAll('e', '[secret]'));
});

test('only gzip is asked for, and a Brotli reply that has been read no longer counts as open', async () => {
  const headers = { 'accept-encoding': 'gzip, deflate, br, zstd' };
  for (let n = 0; n < 34; n++) {
    const { data } = await admin.call('http_request', { url: `${upstream.url}/brotli`, headers });
    expect([data.body, Object.keys(data.headers).join()]).toEqual([
      'whole',
      expect.not.stringContaining('skillyard'),
    ]);
  }
  expect(upstream.requests.at(-1)!.headers['accept-encoding']).toBe('gzip');
});
