import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';
import { startUpstream, type Upstream } from '../support/upstream.js';

const stack = Stack.shared();
const ENDLESS =
  "args.message.split('').all(a, args.message.split('').all(b, args.message.split('').all(c, a != '#')))";
let upstream: Upstream;

beforeAll(async () => {
  upstream = await startUpstream();
});
afterAll(() => upstream.close());

test.each(['allow', 'deny'])(
  'P5: a condition past its deadline refuses the call, in a rule that would %s',
  async (effect) => {
    const admin = await stack.tenant();
    await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'echo', when: ENDLESS, effect }] });
    const reply = await admin.send('POST', '/v1/calls', {
      tool: 'echo',
      args: { message: 'x'.repeat(3000) },
    });
    expect(reply.body).toMatchObject({ code: 'policy_denied', error: expect.stringContaining('timed out') });
    const short = await admin.send('POST', '/v1/calls', { tool: 'echo', args: { message: 'x' } });
    expect(short.status).toBe(effect === 'allow' ? 200 : 403);
  },
);

test.each([
  [{ tools: ['echo'] }, 'tool_not_allowed'],
  [{ maxTier: 'SAFE' }, 'tier_not_allowed'],
])('P5: a call beyond the rights %j meets no schema, condition or risk check', async (rights, code) => {
  const admin = await stack.tenant();
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'shell', when: 'true', effect: 'deny' }] });
  const agent = await admin.withKey(rights);
  const reply = await agent.send('POST', '/v1/calls', {
    tool: 'shell',
    args: { command: 'rm -rf /', odd: 1 },
  });
  expect(reply.body.code).toBe(code);
  await admin.get('/v1/audit/checkpoint');
  const [{ details }] = (await admin.get('/v1/audit?action=call.refused')).items;
  expect([details.rule, details.risk]).toEqual([null, undefined]);
});

test('P5: a large body is not read for a stranger', async () => {
  const reply = await new Api(stack.url, 'unknown').send('POST', '/v1/calls', '['.repeat(100_000));
  expect(reply.body.code).toBe('unauthenticated');
});

test('P8: an integer that a number cannot hold is refused by every way in, and nothing is sent', async () => {
  const admin = await stack.tenant();
  const args = `{"url":"${upstream.url}","method":"POST","body":{"ids":[10000000000000000001]}}`;
  const cause = 'body.ids.0: is too large to be exact';
  const rest = await admin.send('POST', '/v1/calls', `{"tool":"http_request","args":${args}}`);
  expect(rest.body).toMatchObject({ code: 'invalid_arguments', error: expect.stringContaining(cause) });
  const turns = [
    {
      format: 'openai',
      message: {
        role: 'assistant',
        tool_calls: [{ id: 'a', type: 'function', function: { name: 'http_request', arguments: args } }],
      },
    },
    `{"format":"anthropic","message":{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"http_request","input":${args}}]}}`,
  ];
  for (const turn of turns)
    expect((await admin.ok('POST', '/v1/turns', turn)).calls[0].error.message).toContain(cause);
  const mcp = await admin.send(
    'POST',
    '/mcp',
    `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"http_request","arguments":${args}}}`,
    { accept: 'application/json, text/event-stream', 'content-type': 'application/json' },
  );
  expect(mcp.bytes.toString()).toContain(cause);
  const policy = await admin.send(
    'PUT',
    '/v1/policy',
    '{"rules":[{"tool":"*","perHour":10000000000000000001}]}',
  );
  expect(policy.body.error).toContain('rules.0.perHour: is too large');
  expect(upstream.requests).toEqual([]);

  await admin.ok('POST', '/v1/calls', `{"tool":"http_request","args":${args.replace('0001]', '0000]')}}`);
  expect(upstream.requests[0]!.body).toBe('{"ids":[10000000000000000000]}');
});

test('a skill file of several megabytes is stored in parts and comes back whole', async () => {
  const admin = await stack.tenant();
  const files = {
    'SKILL.md': '---\nname: bulky\ndescription: Bulky.\n---\nText.',
    'empty.txt': '',
    'model.bin': { base64: randomBytes(3_500_000).toString('base64') },
  };
  const { digest } = await admin.ok('POST', '/v1/skills', { files });
  expect((await admin.get(`/v1/skills/bulky/versions/${digest}/files`)).files).toEqual(files);
});

test("a skill's long reference is kept whole as an artifact", async () => {
  const admin = await stack.tenant();
  const text = 'é\n'.repeat(600_000);
  await admin.install({ 'SKILL.md': '---\nname: long\ndescription: Long.\n---\nText.', 'all.txt': text });
  const call = await admin.call('long__read', { path: 'all.txt' });
  expect([call.truncated, call.output.length > 0 && text.startsWith(call.output)]).toEqual([true, true]);
  expect(await (await admin.fetch('GET', call.artifacts[0].url)).text()).toBe(text);
});

test.each(['allow', 'deny'])(
  'P5: an over-long path is denied by a condition that would %s',
  async (effect) => {
    const admin = await stack.tenant();
    await admin.ok('PUT', '/v1/policy', {
      rules: [{ tool: 'read_file', when: 'path == "/data/a"', effect }],
    });
    const reply = await admin.send('POST', '/v1/calls', {
      tool: 'read_file',
      args: { path: `${'b/../'.repeat(1000)}a` },
    });
    expect(reply.body).toMatchObject({
      code: 'policy_denied',
      error: expect.stringContaining('longer than 4096'),
    });
  },
);

test("P5: an over-long path in a skill's files is refused", async () => {
  const admin = await stack.tenant();
  const { tools } = await admin.install({
    'SKILL.md': '---\nname: notes\ndescription: Notes\n---\nText',
    'a.md': 'A',
  });
  const read = (steps: number) => admin.call(tools[0].name, { path: `${'b/../'.repeat(steps)}a.md` });
  expect((await read(800)).output).toBe('A');
  expect((await read(1000)).error.message).toContain('longer than 4096');
});

test('P5: arguments too large for a claim reach their tool whole', async () => {
  const admin = await stack.tenant();
  const bodies = [100, 32_000, 33_000, 500_000].map((size) => randomBytes(size / 2).toString('hex'));
  const url = `${upstream.url}/large-arguments`;
  await Promise.all(bodies.map((body) => admin.call('http_request', { url, method: 'POST', body })));
  const sent = upstream.requests.filter((request) => request.url === '/large-arguments');
  expect(sent.map(({ body }) => body).sort()).toEqual(bodies.sort());
});

test('P5: a page of very large tools ends early, and its cursor leads to the rest', async () => {
  const admin = await stack.tenant();
  const endpoints = [{ id: 'e', url: upstream.url, description: 'd'.repeat(900_000) }];
  for (let n = 0; n < 40; n++)
    await admin.install({ 'manifest.json': { skill_id: `big${n}`, description: 'd', endpoints } });
  for (const format of ['', '&format=anthropic']) {
    const first = await admin.get(`/v1/tools?limit=1000${format}`);
    const rest = await admin.get(`/v1/tools?limit=1000&cursor=${first.nextCursor}${format}`);
    const names = [...first.items, ...rest.items]
      .map(({ name }) => name)
      .filter((name) => name.startsWith('big'));
    expect([names.length, new Set(names).size, rest.nextCursor]).toEqual([40, 40, null]);
  }
}, 120_000);
