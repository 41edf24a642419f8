import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { fliiq } from '../skills/samples.js';
import type { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import {
  addConnector,
  batchingClient,
  modernClient,
  PIXEL,
  progress,
  said,
  startMcpServer,
  v1Client,
} from './support.js';

const weather = {
  name: 'weather',
  title: 'Weather',
  description: 'Forecasts rain',
  inputSchema: {
    type: 'object',
    properties: { city: { $ref: '#/$defs/city' } },
    $defs: { city: { type: 'string' } },
  },
  outputSchema: { type: 'object', properties: { celsius: { type: 'number' } }, required: ['celsius'] },
  annotations: { readOnlyHint: true, openWorldHint: true, title: 'Forecast' },
};
const image = { type: 'image', mimeType: 'image/png', data: PIXEL };
let stopped = 0;
let admin: Api;
let agent: Api;
let upstream: Awaited<ReturnType<typeof startMcpServer>>;

beforeAll(async () => {
  admin = await Stack.shared().tenant();
  agent = await admin.withKey({});
  upstream = await startMcpServer([
    {
      ...weather,
      run: () => ({ content: [{ type: 'text', text: 'Mild' }, image], structuredContent: { celsius: 12 } }),
    },
    {
      name: 'odata',
      inputSchema: { type: 'object', properties: { $top: { type: 'integer' }, any: true } },
      outputSchema: { type: 'object', properties: { $top: true } },
      run: (args) => ({ ...said('done'), structuredContent: args }),
    },
    { name: 'guarded', run: () => said('done') },
    {
      name: 'endless',
      async run(_, context) {
        await progress(context, 1, 'working');
        await new Promise((resolve) => context.mcpReq.signal.addEventListener('abort', resolve));
        stopped += 1;
        return said('stopped');
      },
    },
  ]);
  await addConnector(admin, 'up', upstream);
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'up__guarded', effect: 'ask' }] });
});
afterAll(() => upstream.close());

const callId = (result: any) => result._meta['skillyard/call'].id;

describe.each([
  [
    'v1',
    v1Client,
    (client: any, params: object, options?: object) => client.callTool(params, undefined, options),
  ],
  ['v2', modernClient, (client: any, params: object, options?: object) => client.callTool(params, options)],
])('the official %s client', (_, connect, call) => {
  test("gets an upstream tool's schemas, annotations, structured content and image unchanged", async () => {
    const client = await connect(agent);
    const { tools } = await client.listTools();
    expect(tools.find(({ name }) => name === 'up__weather')).toMatchObject({
      ...weather,
      name: 'up__weather',
    });
    expect(tools.map(({ name }) => name)).not.toContain('http_request');
    const result = await call(client, { name: 'up__weather', arguments: { city: 'Oslo' } });
    const { artifacts } = await agent.get(`/v1/calls/${callId(result)}`);
    expect(result.content).toEqual([{ type: 'text', text: 'Mild' }, image]);
    expect(result._meta).toMatchObject({ 'skillyard/call': { artifacts: [artifacts[0].id] } });
    expect(result.structuredContent).toEqual({ celsius: 12 });
  });

  test('gets argument names that providers accept, and can call with them', async () => {
    const client = await connect(agent);
    const { inputSchema } = (await client.listTools()).tools.find(({ name }) => name === 'up__odata')!;
    const [top = ''] = Object.keys(inputSchema.properties!);
    expect(top).toMatch(/^\w+$/);
    expect((await call(client, { name: 'up__odata', arguments: { [top]: 3 } })).structuredContent).toEqual({
      $top: 3,
    });
  });

  test("gets a Fliiq skill's result that does not fit its output_schema", async () => {
    await admin.install(
      fliiq(
        'async def handler(params): return {"n": "one"}',
        'output_schema:\n  properties:\n    n: {type: integer}\n',
      ),
    );
    const client = await connect(agent);
    await client.listTools();
    expect(await call(client, { name: 'probe' })).toMatchObject({
      isError: false,
      structuredContent: { n: 'one' },
    });
  });

  test('gets refusals that a model can read', async () => {
    const client = await connect(agent);
    expect(await call(client, { name: 'calculate', arguments: {} })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('expression: is required') }],
    });
    await expect(call(client, { name: 'calculat' })).rejects.toThrow(/nearest are: calculate/);
  });

  test('names the user and session in headers or _meta', async () => {
    const client = await connect(agent, { headers: { 'Skillyard-User': 'ana' } });
    const result = await call(client, {
      name: 'echo',
      arguments: { message: 'x' },
      _meta: { 'skillyard/user': 'bo', 'skillyard/session': 's1' },
    });
    expect(await admin.get(`/v1/calls/${callId(result)}`)).toMatchObject({ user: 'ana', session: 's1' });
  });

  test('sees progress, and cancels all the way to the upstream server', async () => {
    const own = await admin.withKey({});
    const [client, abort, before] = [await connect(own), new AbortController(), stopped];
    const onprogress = ({ message }: any) => message.includes('working') && abort.abort();
    await expect(
      call(client, { name: 'up__endless' }, { signal: abort.signal, onprogress }),
    ).rejects.toThrow();
    await until(async () => (await own.get('/v1/calls')).items[0].status === 'cancelled' && stopped > before);
  });

  test('is told how to collect a held call', async () => {
    const client = await connect(agent);
    const held = await call(client, { name: 'up__guarded' });
    expect(held).toMatchObject({
      isError: true,
      content: [{ text: expect.stringMatching(/approve it at http.*get_call_result/) }],
    });
    await admin.ok('POST', `/v1/calls/${callId(held)}/approve`, {});
    expect(await call(client, { name: 'get_call_result', arguments: { id: callId(held) } })).toMatchObject({
      ...said('done'),
      isError: false,
    });
  });
});

test('P8: a cancellation in a batch cancels the call', async () => {
  const own = await admin.withKey({});
  const [client, abort] = [await batchingClient(own), new AbortController()];
  const onprogress = ({ message }: any) => message.includes('working') && abort.abort();
  await expect(
    client.callTool({ name: 'up__endless' }, undefined, { signal: abort.signal, onprogress }),
  ).rejects.toThrow();
  await until(async () => (await own.get('/v1/calls')).items[0].status === 'cancelled');
});

test('held and long calls become tasks, which only their key can reach', async () => {
  const [tasks, strangers] = [new TasksClientExtension(), new TasksClientExtension()];
  await modernClient(agent, { query: '?waitMs=100', extensions: [tasks] });
  await modernClient(await admin.withKey({}), { extensions: [strangers] });
  const { task: held } = (await tasks.callTool({ name: 'up__guarded' })) as any;
  await expect(strangers.get(held.taskId)).rejects.toThrow('not found');
  await admin.ok('POST', `/v1/calls/${held.taskId}/approve`, {});
  expect(await tasks.waitFor(held.taskId, { pollIntervalMs: 50 })).toMatchObject({
    status: 'completed',
    result: said('done'),
  });

  const { task: long } = (await tasks.callTool({ name: 'up__endless' })) as any;
  await tasks.cancel(long.taskId);
  expect(await tasks.get(long.taskId)).toMatchObject({ status: 'cancelled' });
});

test('search mode lists two tools, which find and run the rest', async () => {
  const client = await modernClient(agent, { query: '?tools=search' });
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['search_tools', 'call_tool']);
  const found: any = await client.callTool({
    name: 'search_tools',
    arguments: { query: 'forecasts weather' },
  });
  expect(found.structuredContent.tools[0].name).toBe('up__weather');
  expect(await client.callTool({ name: 'call_tool', arguments: { name: 'up__weather' } })).toMatchObject({
    structuredContent: { celsius: 12 },
  });
});

test("search also ranks by a skill's trigger phrases and categories", async () => {
  const endpoints = [{ id: 'now', url: upstream.url, description: 'Reads the sky' }];
  await admin.install({
    'manifest.json': {
      skill_id: 'sky',
      description: 'Sky',
      trigger_phrases: ['need an umbrella'],
      categories: ['meteorology'],
      endpoints,
    },
  });
  const client = await modernClient(agent, { query: '?tools=search' });
  for (const query of ['umbrella', 'meteorology']) {
    expect(await client.callTool({ name: 'search_tools', arguments: { query } })).toMatchObject({
      structuredContent: { tools: [{ name: 'sky__now' }] },
    });
  }
});

test('output over the limit is a resource that only its key can read', async () => {
  const client = await modernClient(agent);
  const { content }: any = await client.callTool({ name: 'echo', arguments: { message: 'x'.repeat(9000) } });
  const { uri } = content[1];
  expect((await client.readResource({ uri })).contents).toMatchObject([{ text: 'x'.repeat(9000) }]);
  await expect((await modernClient(await admin.withKey({}))).readResource({ uri })).rejects.toThrow(
    'not found',
  );
});

test('a request needs a key, and an origin of our own', async () => {
  expect((await fetch(`${agent.url}/mcp`, { method: 'POST' })).status).toBe(401);
  expect((await agent.send('POST', '/mcp', {}, { origin: 'https://elsewhere.example' })).status).toBe(403);
});

test('P5: a uri with an over-long host is refused unparsed, in a batch too', async () => {
  const params = { uri: `https://${'一'.repeat(2000)}/` };
  const message = (method: string) => ({ jsonrpc: '2.0', id: 1, method, params });
  for (const body of [message('resources/read'), [message('skills/get')]])
    expect(await agent.send('POST', '/mcp', body)).toMatchObject({
      status: 422,
      body: { error: expect.stringContaining('host of at most 1024') },
    });
});

test('P5: a request with very many values outside its arguments is refused before the SDK checks each', async () => {
  const owner = await Stack.shared().tenant();
  const params = { clientInfo: { icons: Array(20_000).fill(0) } };
  const reply = await owner.send('POST', '/mcp', { jsonrpc: '2.0', id: 1, method: 'initialize', params });
  expect(reply.body).toMatchObject({
    code: 'invalid_request',
    error: expect.stringContaining('10000 values'),
  });
});

test('P5: a long progress token is refused', async () => {
  const params = { name: 'datetime', _meta: { progressToken: 'a'.repeat(1025) } };
  const reply = await agent.send('POST', '/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/call', params });
  expect(reply.body.error).toContain('progressToken');
});
