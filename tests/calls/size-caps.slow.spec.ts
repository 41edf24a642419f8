import { expect, test } from '@jest/globals';
import { addConnector, startMcpServer, v1Client } from '../mcp/support.js';
import { httpSkill } from '../marketplace/publisher.js';
import { useScriptedModel } from '../support/model.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

const stack = Stack.shared();

test('P5: long lists of prompts, resources and templates come in pages', async () => {
  const names = Array.from({ length: 10 }, (_, n) => `n${n}`);
  const description = 'd'.repeat(950_000);
  const server = await startMcpServer([{ name: 'a' }], undefined, (mcp) => {
    mcp.server.registerCapabilities({ prompts: {}, resources: {} });
    const list = (fields: (name: string) => any) =>
      names.map((name) => ({ name, description, ...fields(name) }));
    mcp.server.setRequestHandler('prompts/list', () => ({ prompts: list(() => ({})) }));
    mcp.server.setRequestHandler('resources/list', () => ({ resources: [] }));
    mcp.server.setRequestHandler('resources/templates/list', () => ({
      resourceTemplates: list((name) => ({ uriTemplate: `big://${name}/{a}` })),
    }));
  });
  const other = await startMcpServer([{ name: 'a' }], undefined, (mcp) => {
    for (const name of names)
      mcp.registerResource(name, `other://${name}`, { description }, () => ({ contents: [] }));
  });
  const admin = await stack.tenant();
  await addConnector(admin, 'big', server);
  await addConnector(admin, 'other', other);
  const client: any = await v1Client(admin);
  for (const [method, field] of [
    ['listPrompts', 'prompts'],
    ['listResources', 'resources'],
    ['listResourceTemplates', 'resourceTemplates'],
  ] as const) {
    const first = await client[method]();
    expect(first.nextCursor).toBeDefined();
    const rest = await client[method]({ cursor: first.nextCursor });
    const listed = [...first[field], ...rest[field]].map(({ name }) => name.replace('big__', ''));
    expect(listed).toEqual(
      field === 'resourceTemplates' ? ['io.modelcontextprotocol/skills', 'artifact', ...names] : names,
    );
    expect(rest.nextCursor).toBeUndefined();
  }
}, 120_000);

test('P5: a page of tools ends at 8 MiB, and the next goes on from there', async () => {
  const owner = await stack.tenant();
  const inputSchema = { type: 'object', properties: { a: { type: 'string', enum: ['a'.repeat(900_000)] } } };
  const tools = Array.from({ length: 12 }, (_, index) => ({ name: `t${index}`, inputSchema }));
  await addConnector(owner, 'big', await startMcpServer(tools));
  const client = await v1Client(await owner.withKey({ tools: ['big__*'] }));
  const first = await client.listTools();
  const second = await client.listTools({ cursor: first.nextCursor });
  expect([first.tools.length, second.nextCursor]).toEqual([10, undefined]);
  expect([...first.tools, ...second.tools].map(({ name }) => name)).toEqual([
    ...tools.map(({ name }) => `big__${name}`).sort(),
    'artifact',
    'get_call_result',
  ]);
});

test('P5: a batch of MCP reads is refused once its reply is full', async () => {
  const admin = await stack.tenant();
  const source = await startUpstream((_, response) =>
    response.setHeader('content-type', 'application/pdf').end(Buffer.alloc(13 << 20)),
  );
  const { id, artifacts } = await admin.call('http_request', { url: source.url });
  source.close();
  const params = { uri: `skillyard://calls/${id}/artifacts/${artifacts[0].id}` };
  const batch = [1, 2, 3].map((id) => ({ jsonrpc: '2.0', id, method: 'resources/read', params }));
  const reply = await admin.fetch('POST', '/mcp', batch, { accept: 'application/json, text/event-stream' });
  const text = await reply.text();
  expect([text.split('"blob"').length - 1, text.includes('batch is full')]).toEqual([2, true]);
});

test("P5: a model's reply and a run's conversation are capped", async () => {
  const admin = await stack.tenant();
  let chars = 2_200_000;
  await useScriptedModel(admin, () => [['missing', { text: 'a'.repeat(chars) }]]);
  const run = async () => admin.ended(await admin.ok('POST', '/v1/runs', { prompt: 'Go', tools: ['echo'] }));
  expect((await run()).error).toMatchObject({
    code: 'model_failed',
    message: expect.stringContaining('2097152'),
  });
  chars = 2_000_000;
  expect(await run()).toMatchObject({
    data: { steps: 9 },
    error: { code: 'budget_exhausted', message: expect.stringContaining('bytes of conversation') },
  });
});

test('P5: large audit entries make short pages, and the list and the export still hold them all', async () => {
  const admin = await stack.tenant();
  await stack.sql(
    `INSERT INTO audit_entries (tenant_id, actor, action, details)
     SELECT $1, 'operator', 'policy.set', '{"text":"' || repeat('x', 900000) || '"}' FROM generate_series(1, 7)`,
    [admin.tenantId],
  );
  const sizes = [];
  for (let cursor = ''; cursor !== null;) {
    const page = await admin.get(`/v1/audit?action=policy.set${cursor && `&cursor=${cursor}`}`);
    sizes.push(page.items.length);
    cursor = page.nextCursor;
  }
  expect(sizes).toEqual([3, 3, 1]);
  const exported = await (await admin.fetch('GET', '/v1/audit/export')).text();
  expect(exported.match(/"policy\.set"/g)).toHaveLength(7);
  expect(await admin.get('/v1/audit/verify')).toMatchObject({ intact: true });
});

test('P8: a batch that waited for its turn does not run with rights that its key has lost', async () => {
  const admin = await stack.tenant();
  const agent = await admin.withKey({});
  const release = Promise.withResolvers();
  const slow = await startUpstream(() => release.promise);
  const send = (api: typeof admin, name: string, args: object) =>
    api.send(
      'POST',
      '/mcp',
      [{ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } }],
      {
        accept: 'application/json, text/event-stream',
      },
    );
  const holders = [1, 2, 3, 4].map(() => send(admin, 'http_request', { url: slow.url }));
  await until(() => slow.requests.length === 4);
  const waiting = send(agent, 'echo', { message: 'late' });
  await agent.get('/v1/tools');
  await admin.ok('PATCH', `/v1/keys/${agent.keyId}`, { tools: ['datetime'] });
  release.resolve({});
  await Promise.all([...holders, waiting]);
  slow.close();
  expect((await admin.get('/v1/calls?tool=echo')).items).toEqual([]);
});

test("P5: a tenant's 33rd open Brotli reply is refused", async () => {
  const admin = await stack.tenant();
  const source = await startUpstream((_, response) => {
    response.writeHead(200, { 'content-encoding': 'br' }).flushHeaders();
    return new Promise(() => undefined);
  });
  for (let n = 0; n < 33; n++) await admin.call('http_request', { url: source.url }, { waitMs: 0 });
  const [failed] = await until(async () => {
    const { items } = await admin.get('/v1/calls?status=failed');
    return items.length > 0 && items;
  });
  source.close();
  expect(failed.error.message).toContain('32 such replies are open');
});

test('P5: every large result of an MCP batch counts towards its reply', async () => {
  const admin = await stack.tenant();
  const endpoints = [{ id: 'get', url: 'http://127.0.0.1:1/', description: 'd'.repeat(900_000) }];
  for (const letter of 'abcdefgh') await admin.install(httpSkill(`wordy_${letter}`, '', { endpoints }));
  const batch = [
    ...Array.from({ length: 8 }, (_, id) => ({ jsonrpc: '2.0', id, method: 'tools/list' })),
    { jsonrpc: '2.0', id: 8, method: 'prompts/list' },
    { jsonrpc: '2.0', method: 'notifications/initialized' },
  ];
  const reply = await admin.fetch('POST', '/mcp', batch, { accept: 'application/json, text/event-stream' });
  const text = await reply.text();
  const count = (part: string) => text.split(part).length - 1;
  expect(['"name":"wordy_a', 'batch is full', '"prompts":[]'].map(count)).toEqual([5, 3, 1]);
});

test('P5: a page of large skills ends early', async () => {
  const admin = await stack.tenant();
  const extra = { trigger_phrases: ['p'.repeat(1_000_000)] };
  for (let n = 10; n < 45; n++) await admin.install(httpSkill(`s${n}`, 'http://127.0.0.1:1/', extra));
  const first = await admin.get('/v1/skills?cursor=0');
  expect([first.items.length, first.nextCursor]).toEqual([34, '34']);
  expect((await admin.get('/v1/skills?cursor=34')).items[0].name).toBe('s44');
});
