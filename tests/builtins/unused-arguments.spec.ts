import { expect, test } from '@jest/globals';
import { Stack } from '../support/stack.js';
import { startUpstream } from '../support/upstream.js';
import { PASSWORD, startSmtp } from './mail-servers.js';
import { makeCertificate } from '../support/certificate.js';

const stack = Stack.shared();
const ignoring = (names: string) => ({
  status: 'succeeded',
  note: `This action does not use, and so ignored: ${names}.`,
});

function expectNoNote({ status, note }: { status: string; note?: string }) {
  expect({ status, note }).toEqual({ status: 'succeeded', note: undefined });
}

test('P8: task_manager notes unused arguments, and refuses delete_all with a name', async () => {
  const api = await stack.tenant();
  const manage = (action: string, args = {}) => api.call('task_manager', { action, name: 'sum', ...args });
  expectNoNote(await manage('create', { tool: 'calculate', args: { expression: '1' }, interval: '1h' }));
  expect((await manage('delete_all')).error.code).toBe('invalid_arguments');
  expect(await manage('trigger', { args: { expression: '2' } })).toMatchObject(ignoring('args'));
  expectNoNote(await manage('pause', { args: {}, instruction: '' }));
  expect(await manage('resume', { interval: '2h' })).toMatchObject(ignoring('interval'));
  expect((await api.call('task_manager', { action: 'delete_all' })).data).toEqual({ deleted: 1 });
});

test('P8: subscribe notes unused arguments, but not a default', async () => {
  const api = await stack.tenant();
  const { url } = await startUpstream(() => ({ price: 5 }));
  const manage = (action: string, args = {}) => api.call('subscribe', { action, name: 'coin', ...args });
  expectNoNote(await manage('price', { url, symbol: 'BTC', path: 'price', above: 9 }));
  expectNoNote(await manage('pause'));
  expect(await manage('resume', { above: 0, interval: '2h' })).toMatchObject(ignoring('above, interval'));
});

test('P8: scrape notes unused arguments', async () => {
  const api = await stack.tenant();
  const { url } = await startUpstream((_, response) =>
    response.setHeader('content-type', 'text/html').end('<p><a href="/a">A</a>'),
  );
  const args = { url, selector: 'p', fields: { title: 'a' } };
  expectNoNote(await api.call('scrape', args));
  expect(await api.call('scrape', { ...args, extract: 'links' })).toMatchObject(ignoring('fields'));
  expect((await api.call('scrape', { ...args, fields: {} })).data.items).toMatchObject([{ text: 'A' }]);
});

test('a declaration has a note only if its tool can give one', async () => {
  const { items } = await (await stack.tenant()).get('/v1/tools?format=typescript&limit=100');
  const hasNote = (tool: string) =>
    items.find(({ name }: any) => name === tool).declaration.includes('note?:');
  expect(['memory', 'skill_manager', 'datetime', 'memory_search'].map(hasNote)).toEqual([
    true,
    true,
    true,
    false,
  ]);
});

test('P8: gmail notes unused arguments', async () => {
  const api = await stack.tenant();
  const certificate = makeCertificate();
  const { host } = await startSmtp({ ...certificate, secure: true });
  const account = {
    address: 'ann@example.org',
    password: PASSWORD,
    ca: certificate.cert,
    smtp: `smtps://${host}`,
  };
  await api.ok('PUT', '/v1/secrets/MAIL_ACCOUNT', { value: JSON.stringify(account), hosts: ['127.0.0.1'] });
  const letter = { action: 'send', to: 'bo@example.org', subject: 'Hello', body: 'Hi' };
  expectNoNote(await api.call('gmail', letter));
  expect(await api.call('gmail', { ...letter, email_id: 1 })).toMatchObject(ignoring('email_id'));
});

test.each<[string, object, object, string]>([
  ['memory', { action: 'store', text: 'Tea' }, { id: crypto.randomUUID() }, 'id'],
  [
    'knowledge_graph',
    { action: 'add_relation', source: 'a', relation: 'knows', target: 'b' },
    { properties: { since: 2020 } },
    'properties',
  ],
  ['knowledge_graph', { action: 'query', name: 'a' }, { depth: 3 }, 'depth'],
  ['skill_manager', { action: 'list' }, { name: 'a' }, 'name'],
  ['self_improve', { action: 'list' }, { skill: 'a' }, 'skill'],
  ['browser', { action: 'close' }, { url: 'https://a.test/' }, 'url'],
])('P8: %s with %j notes %j', async (tool, used, unused, names) => {
  const api = await stack.tenant();
  expectNoNote(await api.call(tool, used));
  expect(await api.call(tool, { ...used, ...unused })).toMatchObject(ignoring(names));
});

test('P8: agent_manager notes the limits that resume does not set, and task_manager args beside instruction', async () => {
  const api = await stack.tenant();
  const { url: baseUrl } = await startUpstream(() => ({}));
  await api.ok('PUT', '/v1/model', { provider: 'openai', model: 'm', baseUrl, apiKey: 'none' });
  const manage = (action: string, args = {}) => api.call('agent_manager', { action, name: 'a', ...args });
  expectNoNote(await manage('create', { tools: ['echo'] }));
  expectNoNote(await manage('pause'));
  expect(await manage('resume', { max_tier: 'SAFE' })).toMatchObject(ignoring('max_tier'));
  const task = { action: 'create', name: 'a', instruction: 'Go', args: { a: 1 }, interval: '1h' };
  expect(await api.call('task_manager', task)).toMatchObject(ignoring('args'));
});
