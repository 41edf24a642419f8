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
