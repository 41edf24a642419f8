import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { addConnector, modernClient, said, startMcpServer } from '../mcp/support.js';
import type { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';
import { startUpstream, type Upstream } from '../support/upstream.js';

const LONG = Array.from({ length: 2500 }, (_, n) => `${n}é😀`).join('');
const PNG = randomBytes(2000);
const rows = Array.from({ length: 30_000 }, (_, id) => ({
  id,
  open: id % 10_000 === 0,
  title: `issue number ${id}`,
}));
const REPLIES: Record<string, [type: string, body: string | Buffer]> = {
  '/rows': ['application/json', `{"next":1234567890123456789,"rows":${JSON.stringify(rows)}}`],
  '/short.csv': ['text/csv', 'a,b\r\n1,2\r\n'],
  '/long.csv': ['text/csv', 'é,2\r\n'.repeat(5000)],
  '/data.json': ['application/json', JSON.stringify('a'.repeat(10 << 20))],
  '/output.txt': ['text/plain', 'a'.repeat((10 << 20) + 1)],
  '/a.png': ['image/png', PNG],
  '/notes.bin': ['application/octet-stream', 'é'.repeat(600_000) + 'the end'],
};

let admin: Api;
let api: Upstream;
const get = (path: string, caller = admin) => caller.call('http_request', { url: api.url + path });

beforeAll(async () => {
  admin = await Stack.shared().tenant();
  api = await startUpstream(({ url }, response) =>
    response.setHeader('content-type', REPLIES[url]![0]).end(REPLIES[url]![1]),
  );
});
afterAll(() => api.close());

test('any key reads on through its own cut output, by the id of the artifact or of the call', async () => {
  const agent = await admin.withKey({ tools: ['echo'], maxTier: 'SAFE' });
  const cut = await agent.call('echo', { message: LONG });
  for (const id of [cut.artifacts[0].id, cut.artifacts[0].url, cut.id]) {
    let whole = cut.output;
    for (let offset = whole.length; offset !== null;) {
      const page = await agent.call('artifact', { id, offset });
      expect(page).toMatchObject({ tier: 'MONITORED', truncated: false, artifacts: [] });
      offset = page.data.nextOffset;
      whole += page.output.replace(`\n[More follows. Read on with offset=${offset}.]`, '');
    }
    expect(whole).toBe(LONG);
  }
  expect((await agent.call('artifact', { id: cut.id, offset: 1e6 })).output).toContain(
    `only ${LONG.length} characters`,
  );
});

test("a model is offered the tool whatever its key's tools, unless policy denies it", async () => {
  const owner = await Stack.shared().tenant();
  const agent = await owner.withKey({ tools: ['echo'], maxTier: 'SAFE' });
  const names = async (query: string) =>
    (await agent.get(`/v1/tools${query}`)).items.map(({ name }: any) => name);
  expect(await names('')).toEqual(['echo']);
  expect(await names('?format=anthropic')).toEqual(['echo', 'artifact']);
  const { tools } = await (await modernClient(agent)).listTools();
  expect(tools.map(({ name }) => name)).toContain('artifact');
  await owner.ok('PUT', '/v1/policy', { rules: [{ tool: 'artifact', effect: 'deny' }] });
  expect(await names('?format=anthropic')).toEqual(['echo']);
});

test('an offset counts characters across stored chunks, and what is not text is not shown as text', async () => {
  const [notes, image] = [await get('/notes.bin'), await get('/a.png')];
  expect((await admin.call('artifact', { id: notes.artifacts[0].id, offset: 599_999 })).output).toBe(
    'éthe end',
  );
  expect((await admin.call('artifact', { id: image.artifacts[0].id })).error.message).toContain('saveTo');
});

test('select picks from JSON of any size, and says what is wrong with an expression or a file', async () => {
  const large = await get('/rows');
  const id = large.artifacts.find(({ name }: any) => name === 'data.json').id;
  const pick = (select: string, from = id) => admin.call('artifact', { id: from, select });
  expect(await pick('body.rows[?open].id')).toMatchObject({
    output: '[0,10000,20000]',
    data: [0, 10_000, 20_000],
  });
  expect((await pick('body.next', large.id)).data).toBe('1234567890123456789');
  expect(await pick('body.nothing')).toMatchObject({ status: 'succeeded', output: 'null' });
  const titles = await pick('body.rows[].title');
  expect(titles).toMatchObject({ status: 'succeeded', truncated: true });
  expect((await pick('[-1]', titles.id)).data).toBe('issue number 29999');
  expect((await pick('body.rows[')).error).toMatchObject({
    code: 'invalid_arguments',
    message: expect.stringContaining('JMESPath'),
  });
  expect((await pick('a', (await get('/a.png')).artifacts[0].id)).error.message).toContain('not JSON');
  expect((await pick(`body${' | [@, @]'.repeat(12)}`)).error.code).toBe('too_large');
});

test("http_request's text is saved and sent on without its status line", async () => {
  const [short, long] = [await get('/short.csv'), await get('/long.csv')];
  const artifact = long.artifacts[0].id;
  for (const [id, path] of [
    [short.id, '/short.csv'],
    [long.id, '/long.csv'],
    [artifact, '/long.csv'],
  ]) {
    await admin.call('artifact', { id, saveTo: 'report.csv' });
    expect(await admin.get('/v1/files/report.csv')).toBe(REPLIES[path]![1]);
  }
  await admin.call('http_request', { url: `${api.url}/a.png`, method: 'PUT', file: { artifact } });
  expect(api.requests.at(-1)!.body).toBe(REPLIES['/long.csv']![1]);
});

test("P8: a tool's own data.json or output.txt is not taken for the rest of a long result", async () => {
  const save = async ({ id }: { id: string }) =>
    (await admin.call('artifact', { id, saveTo: 'own/' })).output;
  expect(await save(await admin.call('shell', { command: 'echo 1 > out/data.json; seq 3000' }))).toBe(
    'Saved 2 bytes to /data/own/data.json',
  );
  for (const path of ['/data.json', '/output.txt'])
    expect(await save(await get(path))).toBe(`Saved ${REPLIES[path]![1].length} bytes to /data/own${path}`);
});

test("P8: a call's id saves its output, whatever the size of its data", async () => {
  const owner = await Stack.shared().tenant();
  const counts = [1, 1000, rows.length];
  const server = await startMcpServer(
    counts.map((count) => ({
      name: `rows${count}`,
      run: () => ({ ...said('Many rows'), structuredContent: { rows: rows.slice(0, count) } }),
    })),
  );
  await addConnector(owner, 'up', server);
  for (const count of counts) {
    const { id } = await owner.call(`up__rows${count}`);
    expect((await owner.call('artifact', { id, saveTo: 'all/' })).output).toBe(
      'Saved 9 bytes to /data/all/output.txt',
    );
  }
});

test('saveTo copies into the workspace with the rights of write_file, and is audited', async () => {
  const { id, artifacts } = await get('/a.png');
  const saved = await admin.call('artifact', { id: artifacts[0].id, saveTo: 'in/b.png' });
  await admin.call('artifact', { id, saveTo: 'in/' });
  for (const name of ['a', 'b'])
    expect((await admin.send('GET', `/v1/files/in/${name}.png`)).bytes).toEqual(PNG);
  await admin.get('/v1/audit/checkpoint');
  expect((await admin.get(`/v1/audit?callId=${saved.id}&action=file.written`)).items).toMatchObject([
    { details: { path: '/data/in/b.png', size: 2000, sha256: saved.data.sha256 } },
  ]);
  await admin.call('artifact', { id, select: 'status', saveTo: 'status.json' });
  expect((await admin.send('GET', '/v1/files/status.json')).bytes.toString()).toBe('200');

  const narrow = await admin.withKey({ tools: ['http_request'], maxTier: 'RESTRICTED' });
  const own = await get('/a.png', narrow);
  expect((await narrow.call('artifact', { id: own.id, saveTo: 'c.png' })).error.code).toBe(
    'tool_not_allowed',
  );
});

test("P5: another key's, user's or tenant's results are not found, and policy can deny the tool", async () => {
  const owner = await Stack.shared().tenant();
  const [agent, other] = [await owner.withKey({}), await owner.withKey({})];
  const cut = await agent.call('echo', { message: LONG }, { user: 'ana' });
  const strangers: [Api, string?][] = [
    [agent, 'bo'],
    [agent],
    [other, 'ana'],
    [owner, 'ana'],
    [admin, 'ana'],
  ];
  for (const id of [cut.id, cut.artifacts[0].id])
    for (const [caller, user] of strangers)
      expect((await caller.call('artifact', { id }, { user })).error.code).toBe('not_found');
  await owner.ok('PUT', '/v1/policy', { rules: [{ tool: 'artifact', effect: 'deny' }] });
  await expect(agent.call('artifact', { id: cut.id }, { user: 'ana' })).rejects.toThrow('policy_denied');
});

test('a skill named artifact is not open to every key', async () => {
  const owner = await Stack.shared().tenant();
  const endpoints = [{ id: 'artifact', url: api.url, description: 'Not the built-in.' }];
  await owner.install({ 'manifest.json': { skill_id: 'artifact', description: 'A namesake.', endpoints } });
  await expect((await owner.withKey({ tools: ['echo'] })).call('artifact')).rejects.toThrow(
    'tool_not_allowed',
  );
});

test('P8: what is taken from a call that lost content is marked, and is not sent as a file', async () => {
  const [short, long] = [
    await admin.call('shell', { command: "printf '\\351'" }),
    await admin.call('shell', { command: "seq 3000; printf '\\351'" }),
  ];
  const artifact = long.artifacts[0].id;
  for (const args of [
    { id: short.id },
    { id: short.id, select: 'stdout' },
    { id: short.id, saveTo: 'part.txt' },
    { id: artifact },
    { id: long.id, saveTo: 'part.txt' },
  ])
    expect(await admin.call('artifact', args)).toMatchObject({
      status: 'succeeded',
      truncated: true,
      output: expect.stringMatching(/only part of its result\.]$/),
      artifacts: [],
    });
  const sent = await admin.call('http_request', {
    url: `${api.url}/a.png`,
    method: 'PUT',
    file: { artifact },
  });
  expect(sent.error).toEqual({
    code: 'too_large',
    message: expect.stringContaining('only part of a result'),
  });
});
