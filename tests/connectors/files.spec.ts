import { hash, randomBytes } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { Stack } from '../support/stack.js';
import { startUpstream, type Upstream } from '../support/upstream.js';
import { binary, documentWith, parseParts, takes, text } from './documents.js';

const BYTES = randomBytes(3000);
const base64 = BYTES.toString('base64');
const OCTETS = 'application/octet-stream';
const form = (properties: object, media?: object) => takes('multipart/form-data', { properties }, media);

const MARKS: Record<string, object> = {
  format: form({ file: binary }),
  mediaType: form({ file: { ...text, contentMediaType: OCTETS } }),
  orNull: form({ file: { anyOf: [binary, { type: 'null' }] } }),
  nullable: form({ file: { allOf: [binary], nullable: true } }),
  typeFile: form({ file: { type: 'file' } }),
  untyped: form({ file: {} }),
  encoding: form({ file: text }, { encoding: { file: { contentType: 'image/*' } } }),
};

let admin: Api;
let api: Upstream;
let download: { headers: Record<string, string>; body: Buffer };

beforeAll(async () => {
  admin = await Stack.shared().tenant();
  api = await startUpstream(({ method, url }, response) => {
    if (url === '/moved') return response.writeHead(307, { location: '/raw' }).end();
    return method === 'GET' ? response.writeHead(200, download.headers).end(download.body) : { ok: true };
  });
  const operations = {
    ...MARKS,
    raw: takes(OCTETS, binary),
    moved: takes(OCTETS, binary),
    image: takes('image/*', {}),
    anything: takes('*/*', binary),
    album: form({ files: { type: 'array', items: binary }, about: { type: 'object' }, note: text }),
    fileOrUrl: form({ photo: { oneOf: [binary, text] } }),
    open: takes('multipart/form-data', { properties: { file: binary }, additionalProperties: true }),
    either: {
      requestBody: {
        content: {
          'application/json': { schema: { properties: { name: text } } },
          'multipart/form-data': { schema: { properties: { name: text, avatar: binary } } },
        },
      },
    },
    formText: takes('application/x-www-form-urlencoded', text),
    noFields: takes('multipart/form-data', binary),
    latin: takes('text/plain; charset=ISO-8859-1', text),
    latinForm: takes('application/x-www-form-urlencoded; charset="ISO-8859-1"', {
      properties: { name: text },
    }),
    fetch: { method: 'get' },
  };
  await admin.install({ 'openapi.json': documentWith(api.url, operations) });
  await admin.ok('PUT', '/v1/files/out/chart.png', BYTES);
});
afterAll(() => api.close());

async function sent(tool: string, args: object, caller = admin) {
  expect(await caller.call(tool, args)).toMatchObject({ error: null });
  return api.requests.at(-1)!;
}

function fetched(
  headers: Record<string, string>,
  body: Buffer,
  path = '/fetch',
  caller = admin,
  options = {},
) {
  download = { headers, body };
  return caller.call('http_request', { url: api.url + path }, options);
}

test('bytes reach a binary body unchanged from the workspace, an artifact or base64', async () => {
  const { artifacts } = await fetched({ 'content-type': 'image/png' }, BYTES);
  for (const file of [{ path: 'out/chart.png' }, { artifact: artifacts[0].id }, { base64, path: '' }]) {
    expect(await sent('api__raw', { body: file })).toMatchObject({
      bytes: BYTES,
      headers: { 'content-type': OCTETS, 'content-length': '3000' },
    });
    expect((await sent('http_request', { url: `${api.url}/raw`, method: 'PUT', file })).bytes).toEqual(BYTES);
  }
  expect((await sent('api__raw', { body: 'Zoë' })).body).toBe('Zoë');
  expect(await sent('api__moved', { body: { path: 'out/chart.png' } })).toMatchObject({
    url: '/raw',
    bytes: BYTES,
  });
  expect(
    await Stack.shared().sql('SELECT FROM blobs WHERE tenant_id = $1 AND call_id IS NULL', [admin.tenantId]),
  ).toEqual([]);
});

test('P8: a form that is given without fields is sent as its text or refused, never sent empty', async () => {
  expect((await sent('api__formText', { body: 'a=1&b=%20' })).body).toBe('a=1&b=%20');
  expect((await admin.call('api__noFields', { body: 'text' })).error).toMatchObject({
    code: 'invalid_arguments',
    message: expect.stringContaining('object of fields'),
  });
});

test('P8: text beyond ASCII is labelled as the UTF-8 that it is sent in', async () => {
  const typeOf = async (tool: string, args: object) => (await sent(tool, args)).headers['content-type'];
  expect(await typeOf('api__latin', { body: 'Zoe' })).toBe('text/plain; charset=ISO-8859-1');
  expect(await typeOf('api__latin', { body: 'Zoë' })).toBe('text/plain; charset=utf-8');
  expect(await typeOf('api__latinForm', { name: 'Zoë' })).toBe(
    'application/x-www-form-urlencoded; charset=utf-8',
  );
});

test.each([
  ['api__image', { path: '/data/out/chart.png' }, 'image/png'],
  ['api__anything', { base64, filename: 'a.pdf' }, 'application/pdf'],
  ['api__image', { base64: `data:image/gif;base64,${base64}` }, 'image/gif'],
  ['api__raw', { base64, contentType: 'application/zip' }, 'application/zip'],
])('a body has the type that the caller, the document or the file gives (%#)', async (tool, body, type) => {
  expect(await sent(tool, { body })).toMatchObject({ bytes: BYTES, headers: { 'content-type': type } });
});

test.each(Object.keys(MARKS))(
  'a part marked by %s is a file, given as a reference or as text',
  async (id) => {
    expect(await parseParts(await sent(`api__${id}`, { file: { base64, filename: 'é.png' } }))).toEqual([
      ['file', 'é.png', 'image/png', BYTES],
    ]);
    expect(await parseParts(await sent(`api__${id}`, { file: 'a\nb' }))).toEqual([
      ['file', 'file', OCTETS, Buffer.from('a\nb')],
    ]);
  },
);

test("a model's reference that is written as JSON text sends the file, and a program's text stays text", async () => {
  const quoted = JSON.stringify({ path: 'out/chart.png' });
  const sentByModel = async (name: string, input: object) => {
    await admin.ok('POST', '/v1/turns', {
      format: 'anthropic',
      message: [{ type: 'tool_use', id: 'c', name, input }],
    });
    return api.requests.at(-1)!.bytes;
  };
  expect(await sentByModel('api__raw', { body: quoted })).toEqual(BYTES);
  const album = await sentByModel('api__album', { files: [quoted], note: quoted });
  expect([album.includes(BYTES), album.includes(quoted)]).toEqual([true, true]);
  const other = '{"path":"a","size":1}';
  expect(String(await sentByModel('api__raw', { body: other }))).toBe(other);
  expect((await sent('api__raw', { body: quoted })).body).toBe(quoted);
});

test('a form holds several files beside its other fields', async () => {
  const files = [{ path: 'out/chart.png' }, { base64: '', filename: 'empty.txt' }];
  const request = await sent('api__album', { files, about: { a: 1 }, note: 'hi' });
  expect(await parseParts(request)).toEqual([
    ['files', 'chart.png', 'image/png', BYTES],
    ['files', 'empty.txt', 'text/plain', Buffer.alloc(0)],
    ['about', '{"a":1}'],
    ['note', 'hi'],
  ]);
  expect(request.body).toContain('name="about"\r\nContent-Type: application/json');
  expect(await parseParts(await sent('api__open', { body: { file: { base64 }, more: 1 } }))).toEqual([
    ['file', 'file', OCTETS, BYTES],
    ['more', '1'],
  ]);
  expect(await parseParts(await sent('api__orNull', { file: null }))).toEqual([]);
});

test('where a file is one choice, giving a file picks it', async () => {
  expect(await parseParts(await sent('api__fileOrUrl', { photo: 'id-7' }))).toEqual([['photo', 'id-7']]);
  expect((await parseParts(await sent('api__fileOrUrl', { photo: { base64 } })))[0]).toContainEqual(BYTES);
  expect((await sent('api__either', { name: 'a' })).body).toBe('{"name":"a"}');
  expect(await parseParts(await sent('api__either', { name: 'a', avatar: { base64 } }))).toEqual([
    ['name', 'a'],
    ['avatar', 'avatar', OCTETS, BYTES],
  ]);
});

test('the schema that a model sees shows the three forms', async () => {
  const { items } = await admin.get('/v1/tools?format=openai');
  for (const name of ['api__raw', 'api__format', 'http_request'])
    expect(JSON.stringify(items.find((tool: any) => tool.function.name === name))).toMatch(
      /"path".*"artifact".*"base64"/,
    );
});

test('a file that the caller may not read, or that is malformed, is refused and nothing is sent', async () => {
  const own = await admin.withKey({ maxTier: 'RESTRICTED' });
  const narrow = await admin.withKey({ maxTier: 'RESTRICTED', tools: ['api__*'] });
  const make = async (caller: Api, user?: string) =>
    (await fetched({ 'content-type': OCTETS }, BYTES, '/fetch', caller, { user })).artifacts[0].id;
  const [ofAnotherKey, ofAnotherUser] = [await make(admin), await make(own, 'bo')];
  await admin.ok('PUT', '/v1/policy', {
    rules: [
      { tool: 'read_file', when: 'path.startsWith("/data/private/")', effect: 'deny' },
      { tool: 'read_file', when: 'path.startsWith("/data/held/")', effect: 'ask' },
    ],
  });
  const before = api.requests.length;
  const cases: [Api, object, string][] = [
    [own, { path: 'out/../private/a' }, 'policy_denied'],
    [own, { path: 'held/a' }, 'policy_denied'],
    [narrow, { path: 'out/chart.png' }, 'tool_not_allowed'],
    [own, { path: '../etc/hostname' }, 'invalid_request'],
    [own, { path: 'gone.png' }, 'not_found'],
    [own, { artifact: ofAnotherKey }, 'not_found'],
    [own, { artifact: ofAnotherUser }, 'not_found'],
    [admin, { artifact: ofAnotherUser }, 'not_found'],
    [own, { artifact: 'chart.png' }, 'not_found'],
    [own, { base64: 'not base64!' }, 'invalid_arguments'],
    [own, { base64: 'abcde' }, 'invalid_arguments'],
    [own, { base64, path: 'out/chart.png' }, 'invalid_arguments'],
    [own, { filename: 'a' }, 'invalid_arguments'],
    [own, { base64, contentType: 'a/b\r\nc: d' }, 'invalid_arguments'],
  ];
  for (const [caller, file, code] of cases) {
    const { error } = await caller.call('api__album', { files: [{ base64 }, file] });
    expect([file, error?.code]).toEqual([file, code]);
  }
  for (const args of [{ method: 'POST', body: 'a' }, { method: 'GET' }])
    expect((await own.call('http_request', { url: api.url, file: { base64 }, ...args })).error.code).toBe(
      'invalid_arguments',
    );
  expect(api.requests).toHaveLength(before);
});

test('sending a workspace file is audited as a transfer, and a dry run reads nothing', async () => {
  const args = { body: { path: 'out/chart.png' } };
  const transfers = async ({ id }: any) =>
    (await admin.get(`/v1/audit?callId=${id}`)).items.filter(({ action }: any) => action.startsWith('file.'));
  const [dry, real] = [
    await admin.call('api__raw', args, { dryRun: true }),
    await admin.call('api__raw', args),
  ];
  await admin.get('/v1/audit/checkpoint');
  expect(dry.data.request.body).toBe('(the file out/chart.png)');
  expect(await transfers(dry)).toEqual([]);
  expect(await transfers(real)).toMatchObject([
    { action: 'file.read', details: { path: '/data/out/chart.png' } },
  ]);
});

test.each([
  ['attachment; filename="q3 report.pdf"', '/x', 'q3 report.pdf'],
  ['attachment; filename=q3 report.pdf', '/x', 'q3 report.pdf'],
  ['attachment; filename="a.pdf"; filename*=UTF-8\'\'%E6%8A%A5%E5%91%8A.pdf', '/x', '报告.pdf'],
  [Buffer.from('inline; filename="отчёт.pdf"').toString('latin1'), '/x', 'отчёт.pdf'],
  ['attachment; filename="../../.."', '/files/caf%C3%A9.pdf?v=1', 'café.pdf'],
  ['attachment; filename="../a/b.pdf"', '/x', 'b.pdf'],
  ['', '/files/100%.pdf', '100%.pdf'],
  ['', '/', 'reply'],
])('a download with the disposition %j at %s is named %s', async (disposition, path, name) => {
  const headers = { 'content-type': 'application/pdf', 'content-disposition': disposition };
  const { artifacts, output } = await fetched(headers, BYTES, path);
  expect(artifacts).toMatchObject([{ name, size: 3000 }]);
  expect(output).toContain(artifacts[0].id);
});

test('text that is offered as a file, or is too long to hold, is kept byte for byte', async () => {
  const csv = Buffer.from('\ufeffcafé,1\r\n');
  const small = await fetched(
    { 'content-type': 'text/csv', 'content-disposition': 'attachment; filename=a.csv' },
    csv,
  );
  expect(small.data.body).toBe('café,1\r\n');
  expect((await admin.send('GET', small.artifacts[0].url)).bytes).toEqual(csv);

  const rows = Buffer.from(randomBytes(6 << 20).toString('hex'));
  const large = await fetched({ 'content-type': 'text/csv' }, rows, '/rows.csv');
  expect(large).toMatchObject({ status: 'succeeded', truncated: true, artifacts: [{ name: 'rows.csv' }] });
  expect(large.output).toContain(rows.subarray(0, 100).toString());
  expect(hash('sha256', (await admin.send('GET', large.artifacts[0].url)).bytes)).toBe(hash('sha256', rows));
});

test('--save overwrites nothing', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'skillyard-save-'));
  writeFileSync(join(folder, 'a.png'), 'mine');
  download = { headers: { 'content-type': 'image/png' }, body: BYTES };
  const env = { SKILLYARD_URL: admin.url, SKILLYARD_KEY: admin.key };
  await runCli(['call', 'http_request', `url=${api.url}/a.png`, '--save', folder], env);
  const files = readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]);
  rmSync(folder, { recursive: true });
  expect(Object.fromEntries(files)).toEqual({ 'a.png': Buffer.from('mine'), 'a-2.png': BYTES });
});
