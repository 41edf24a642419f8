import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { useScriptedModel } from '../support/model.js';
import { Stack } from '../support/stack.js';
import { startUpstream, type Upstream } from '../support/upstream.js';

// Each test asks for more at once than a tenant has permits for, and all of it must come back whole.

const stack = Stack.shared();
const DATA = { tag: 'end', rows: Array(30_000).fill({}), text: 'a'.repeat(200_000) };
const times = <Result>(length: number, work: (index: number) => Promise<Result>) =>
  Promise.all(Array.from({ length }, (_, index) => work(index)));
const isWhole = (data: unknown) => JSON.stringify(data) === JSON.stringify(DATA);
let admin: Api;
let upstream: Upstream;

beforeAll(async () => {
  admin = await stack.tenant();
  upstream = await startUpstream(({ url }) =>
    url.includes('long') ? { text: 'a'.repeat(1_500_000) } : DATA,
  );
  const endpoints = ['large', 'long'].map((id) => ({ id, method: 'GET', url: `${upstream.url}/${id}` }));
  await admin.install({ 'manifest.json': { skill_id: 'up', description: 'Gets', endpoints } });
});
afterAll(() => upstream.close());

test('P5: large replies wait for their turn', async () => {
  const calls = await times(10, () => admin.call('up__long'));
  expect(calls.map(({ status }) => status)).toEqual(Array(10).fill('succeeded'));
});

test('P5: a large mail is read once it has a place', async () => {
  const source = `Subject: Big\r\n\r\n${`${'a'.repeat(998)}\r\n`.repeat(3000)}`;
  const server = createServer((socket) => {
    socket.on('error', () => undefined).write('* PREAUTH [CAPABILITY IMAP4rev1] Ready\r\n');
    createInterface(socket)
      .on('error', () => undefined)
      .on('line', (line) => {
        const row = line.includes('FETCH')
          ? `FETCH (UID 1 BODY[]<0> {${source.length}}\r\n${source})`
          : 'EXISTS';
        // The reply is late, so that the count of bytes is polled before the next one.
        socket.write(`* 1 ${row}\r\n`, () =>
          setTimeout(() => socket.write(`${line.split(' ')[0]} OK Done\r\n`), 50),
        );
      });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const imap = `imap://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const value = JSON.stringify({
    address: 'ann@example.org',
    password: 'a long password',
    imap,
    smtp: 'smtp://127.0.0.1',
    allowPlaintext: true,
  });
  await admin.ok('PUT', '/v1/secrets/MAIL_ACCOUNT', { value, hosts: ['127.0.0.1'] });
  const calls = await times(9, () => admin.call('gmail', { action: 'read', email_id: '1' }));
  expect(calls.map(({ error }) => error)).toEqual(Array(9).fill(null));
  server.close();
});

test('P5: turns, lists and reads of large calls', async () => {
  const { id } = await admin.call('up__large');
  const content = ['get_call_result', 'up__large', 'get_call_result'].map((name, index) => ({
    type: 'tool_use',
    id: `use${index}`,
    name,
    input: name === 'up__large' ? {} : { id },
  }));
  const [turns, lists, reads] = await Promise.all([
    times(3, () =>
      admin.ok('POST', '/v1/turns', { format: 'anthropic', message: { role: 'assistant', content } }),
    ),
    times(5, () => admin.get('/v1/calls?tool=up__large&order=oldest&limit=1')),
    times(5, () => admin.get(`/v1/calls/${id}`)),
  ]);
  const calls = [...turns.flatMap(({ calls }) => calls), ...lists.map(({ items }) => items[0]), ...reads];
  expect(calls.map(({ data }) => isWhole(data))).toEqual(Array(19).fill(true));
});

test('P5: sequences that pass large results on', async () => {
  const from = (step: number) => ({ step, path: ['data', 'tag'] });
  const large = { tool: 'up__large' };
  const last = { tool: 'up__large', args: { a: from(1), b: { value: 1 }, c: from(0), d: from(1) } };
  await admin.install({
    'sequence.json': { name: 'relay', description: 'Relays', steps: [large, large, last] },
  });
  const calls = await times(5, async () => admin.ended(await admin.call('relay')));
  expect(calls.map(({ data }) => isWhole(data))).toEqual(Array(5).fill(true));
  const [child] = (await admin.get(`/v1/calls?parentId=${calls[0].id}&limit=1`)).items;
  expect(JSON.stringify(child.args)).toBe('{"a":"end","b":1,"c":"end","d":"end"}');
});

test('P5: an agent with large results and a large conversation', async () => {
  const moves: any[] = [
    Array(3).fill(['up__large', {}]),
    [['missing', { text: 'a'.repeat(1_500_000) }]],
    'Done',
  ];
  await useScriptedModel(
    admin,
    ({ messages }: any) => moves[messages.filter(({ role }: any) => role === 'assistant').length],
  );
  const run = await admin.ok('POST', '/v1/runs', { prompt: 'Go', tools: ['up__large'], waitMs: 50_000 });
  expect(run.output).toBe('Done');
  expect(run.steps[0].calls.map(({ status }: any) => status)).toEqual(Array(3).fill('succeeded'));
});

test('P5: programs with many values in their arguments', async () => {
  const code = 'const a = Array(80000).fill({}); return (await tools.datetime({ a }).catch(() => 0), "end");';
  const calls = await times(3, async () => admin.ended(await admin.call('run_code', { code })));
  expect(calls.map(({ status }) => status)).toEqual(Array(3).fill('succeeded'));
});

test("P5: a skill's files, also after clients have left and after errors", async () => {
  const text = randomBytes(1_500_000).toString('hex');
  await admin.install({ 'SKILL.md': '---\nname: big\ndescription: Big\n---\nRead it.', 'big.txt': text });
  const { digest } = await admin.get('/v1/skills/big');
  const path = `/v1/skills/big/versions/${digest}/files`;
  await times(3, async () => (await admin.fetch('GET', path)).body!.cancel());
  const missing = await times(3, () => admin.send('GET', path.replace(digest, '0'.repeat(64))));
  expect(missing.map(({ status }) => status)).toEqual([404, 404, 404]);
  const replies = await times(3, () => admin.get(path));
  expect(replies.map(({ files }) => files['big.txt'] === text)).toEqual([true, true, true]);
});

test('P5: stats list only the busiest tools, and their totals cover all', async () => {
  const tenant = await stack.tenant();
  await stack.sql(
    `INSERT INTO call_counts SELECT $1, 'hour', date_trunc('hour', now()), 'tool' || n, 'SAFE', 8, 1 + (n = 7)::int, 0
     FROM generate_series(1, 50010) n`,
    [tenant.tenantId],
  );
  const { total, tools } = await tenant.get('/v1/stats/calls?range=24h');
  expect([total.calls, tools.length]).toEqual([50_011, 50_000]);
  expect(tools[0]).toEqual({
    tool: 'tool7',
    tier: 'SAFE',
    calls: 2,
    errors: 0,
    refused: 0,
    p50Ms: 4,
    p95Ms: 4,
  });
});
