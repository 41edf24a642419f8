import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';
import { startUpstream, type Upstream } from '../support/upstream.js';

const COOKIES = ['a=1; Expires=Wed, 01 Jan 2031 00:00:00 GMT', 'b=2'];

let admin: Api;
let site: Upstream;

beforeAll(async () => {
  admin = await Stack.shared().tenant();
  site = await startUpstream((_, response) =>
    response
      .writeHead(200, { 'content-type': 'text/html', 'set-cookie': COOKIES })
      .end('<p>Item</p>'.repeat(16)),
  );
});
afterAll(() => site.close());

test('P8: a sequence does not pass on a page of a file as the whole file', async () => {
  const steps = [
    { tool: 'artifact', args: { id: { param: 'id' } } },
    { tool: 'echo', args: { message: { step: 0, path: ['output'] } } },
  ];
  const inputSchema = { type: 'object', properties: { id: { type: 'string' } } };
  await admin.install({ 'sequence.json': { name: 'copy', description: 'Copies', inputSchema, steps } });
  const copy = async (message: string) =>
    admin.call('copy', { id: (await admin.call('echo', { message })).id });
  expect(await copy('Short')).toMatchObject({ status: 'succeeded', output: 'Short' });
  expect((await copy('x'.repeat(20_000))).error.message).toContain('step 1 was cut short');
});

test('P8: knowledge_graph names the list that it cut, unless the caller chose its length', async () => {
  const graph = async (action: string, args: object) =>
    (await admin.call('knowledge_graph', { action, ...args })).data;
  for (let index = 0; index <= 50; index++)
    await graph('add_relation', { source: 'Ann', relation: 'knows', target: `friend ${index}` });
  expect((await graph('query', {})).truncatedFields).toEqual(['entities']);
  expect((await graph('neighbours', { name: 'Ann' })).truncatedFields).toEqual(['relations']);
  for (const max_results of [2, 100])
    expect((await graph('neighbours', { name: 'Ann', max_results })).truncatedFields).toBeUndefined();
});

test('P8: knowledge_graph keeps the whole of a page of entities that is too large for a call', async () => {
  const properties = { notes: 'x'.repeat(16_000) };
  const entities = Array.from({ length: 70 }, (_, n) => ({ name: `e${10 + n}`, type: 'large', properties }));
  for (const entity of entities) await admin.call('knowledge_graph', { action: 'add_entity', ...entity });
  const call = await admin.call('knowledge_graph', { action: 'query', type: 'large', max_results: 200 });
  expect(call).toMatchObject({ status: 'succeeded', data: null, truncated: true });
  expect(JSON.parse(await readArtifact(call, 'data.json'))).toEqual({ entities });
});

test('P8: scrape names the list that it cut, unless the caller chose its length', async () => {
  const scrape = async (args = {}) =>
    (await admin.call('scrape', { url: site.url, selector: 'p', ...args })).data;
  expect(await scrape()).toMatchObject({ total: 16, truncatedFields: ['items'] });
  expect((await scrape({ max_results: 15 })).truncatedFields).toBeUndefined();
});

test('http_request gives every cookie that a reply sets', async () => {
  expect((await admin.call('http_request', { url: site.url })).data).toMatchObject({
    headers: { 'set-cookie': COOKIES.join(', ') },
    setCookies: COOKIES,
  });
});

async function installSequence(name: string, ...steps: object[]) {
  await admin.install({
    'sequence.json': { name, description: 'Tests', inputSchema: { type: 'object' }, steps },
  });
}
const readArtifact = async ({ artifacts }: any, name: string) =>
  (await admin.send('GET', artifacts.find((file: any) => file.name === name).url)).bytes.toString();

test("P8: a sequence keeps the whole of its last step's long output and data", async () => {
  const rows = 'row '.repeat(400_000);
  const api = await startUpstream(() => ({ rows }));
  await installSequence('long_text', { tool: 'echo', args: { message: { value: 'x'.repeat(20_000) } } });
  await installSequence('long_data', { tool: 'http_request', args: { url: { value: api.url } } });
  expect(await readArtifact(await admin.call('long_text'), 'output.txt')).toBe('x'.repeat(20_000));
  expect(JSON.parse(await readArtifact(await admin.call('long_data'), 'data.json')).body).toEqual({ rows });
  api.close();
});

test('P8: output that is not UTF-8 is marked, and a sequence does not pass it on', async () => {
  const command = "printf 'caf\\351'";
  expect(await admin.call('shell', { command })).toMatchObject({
    output: expect.stringContaining('caf\ufffd\n[Bytes that are not UTF-8'),
    truncated: true,
    data: { truncatedFields: ['stdout'] },
  });
  expect((await admin.call('shell', { command: "printf '\ufffd'" })).truncated).toBe(false);
  await installSequence(
    'latin',
    { tool: 'shell', args: { command: { value: command } } },
    { tool: 'echo', args: { message: { step: 0, path: ['data', 'stdout'] } } },
  );
  expect((await admin.call('latin')).error.message).toContain('step 1 was cut short');
});

test('P8: streamed output says once that it stops at its limit', async () => {
  const { id } = await admin.call('shell', { command: 'seq 100000' });
  const events = await admin.fetch('GET', `/v1/calls/${id}/events`, undefined, {
    accept: 'text/event-stream',
  });
  expect((await events.text()).match(/The streamed output stops here/g)).toHaveLength(1);
});

test('P8: a POST that is answered with a 301 fails, and a GET or a 303 is followed', async () => {
  const api = await startUpstream(({ url }, response) =>
    url === '/new' ? [] : response.writeHead(Number(url.slice(1)), { location: '/new' }).end(),
  );
  const send = (method: string, path: string) => admin.call('http_request', { url: api.url + path, method });
  const endpoints = [{ id: 'create', method: 'POST', url: `${api.url}/301`, description: 'Creates.' }];
  await admin.install({ 'manifest.json': { skill_id: 'moved', description: 'Moved.', endpoints } });
  for (const call of [await send('POST', '/301'), await admin.call('moved__create')])
    expect(call.error.message).toContain('Give the address that it leads to');
  for (const call of [await send('GET', '/301'), await send('POST', '/303')]) expect(call.error).toBeNull();
  api.close();
});

test("P8: a skill's list of other files says how many it leaves out", async () => {
  const files = Object.fromEntries(Array.from({ length: 203 }, (_, n) => [`notes/${n}.md`, 'Note']));
  await admin.install({ 'SKILL.md': '---\nname: many\ndescription: Has notes\n---\nRead on.', ...files });
  expect((await admin.call('many__read')).output).toContain(' and 3 more. Read one');
});

test("a command's long output can be sent as a file, though its data is cut", async () => {
  const api = await startUpstream();
  const long = await admin.call('shell', { command: 'seq 250000' });
  expect([long.data.truncatedFields, long.incomplete]).toEqual([['stdout'], undefined]);
  const file = { artifact: long.artifacts[0].id };
  expect((await admin.call('http_request', { url: api.url, method: 'POST', file })).status).toBe('succeeded');
  api.close();
});
