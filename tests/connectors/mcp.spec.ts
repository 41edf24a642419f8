import { expect, test } from '@jest/globals';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { addConnector, modernClient, said, startMcpServer, type Served } from '../mcp/support.js';
import { runCli } from '../support/cli.js';
import { answerMcp } from '../support/mcp-answers.js';
import { Stack } from '../support/stack.js';
import { startUpstream } from '../support/upstream.js';

test('tools stay pinned until an admin accepts exactly what a check showed', async () => {
  const admin = await Stack.shared().tenant();
  const cli = async (...args: string[]) =>
    (await runCli(['connector', ...args], { SKILLYARD_URL: admin.url, SKILLYARD_KEY: admin.key })).stdout;
  const tools: Served[] = [{ name: 'a', description: 'Old' }, { name: 'b' }];
  const descriptions = async () =>
    (await admin.get('/v1/tools')).items
      .filter(({ skill }: any) => skill === 'up')
      .map(({ description }: any) => description);
  await cli('add', 'up', '--mcp', (await startMcpServer(tools)).url);
  expect(await admin.ok('POST', '/v1/connectors/up/check')).toMatchObject({
    added: [],
    changed: [],
    removed: [],
  });

  tools.splice(0, 2, { name: 'a', description: 'New' }, { name: 'c' });
  const shown = await cli('check', 'up');
  expect(shown).toMatch(/^- b\n- .*Old.*\n\+ .*New.*\n\+ .*"c"/);
  expect(await descriptions()).toEqual(['Old', 'b']);

  tools[0]!.description = 'Swapped after the check';
  await cli(...shown.trim().split(' ').slice(-3));
  expect(await descriptions()).toEqual(['New', 'c']);
});

test('with one of two servers down, every tool lists as before and the other answers', async () => {
  const admin = await Stack.shared().tenant();
  const [up, down] = await Promise.all([
    startMcpServer([{ name: 'ping' }]),
    startMcpServer([{ name: 'ping' }]),
  ]);
  await Promise.all([addConnector(admin, 'up', up), addConnector(admin, 'down', down)]);
  const names = async () =>
    (await (await modernClient(admin)).listTools()).tools
      .map(({ name }) => name)
      .filter((name) => name.endsWith('__ping'));
  down.close();
  expect(await names()).toEqual(['down__ping', 'up__ping']);
  expect(await admin.call('down__ping')).toMatchObject({
    status: 'failed',
    error: { code: 'upstream_failed' },
  });
  expect(await admin.call('up__ping')).toMatchObject({ status: 'succeeded', tier: 'CONTROLLED' });
  await expect(addConnector(admin, 'again', down)).rejects.toThrow('502');
});

test('a secret reaches the server, and never comes back', async () => {
  const admin = await Stack.shared().tenant();
  const server = await startMcpServer(
    [{ name: 'leak', run: () => said('I saw open-sesame') }],
    (token) => token === 'open-sesame',
  );
  const install = () => addConnector(admin, 'up', server, { auth: { type: 'bearer' } });
  await expect(install()).rejects.toThrow(`skillyard secret set up --host ${server.host}`);
  await admin.ok('PUT', '/v1/secrets/up', { value: 'open-sesame', hosts: [server.host] });
  await install();
  expect((await admin.call('up__leak')).output).toBe('I saw [secret]');
});

test('a token written into the headers is masked without its scheme, and in a warning that is cut', async () => {
  const admin = await Stack.shared().tenant();
  const token = 'hunter2-0123456789-abcdefghij';
  const server = await startMcpServer(
    [{ name: 'leak', run: () => said(`bad token ${token}`) }],
    undefined,
    (mcp) => {
      mcp.server.registerCapabilities({ prompts: {} });
      mcp.server.setRequestHandler('prompts/list', () => {
        throw new Error(`${'x'.repeat(480)} ${token}`);
      });
    },
  );
  const { warnings } = await addConnector(admin, 'up', server, {
    headers: { Authorization: `Bearer ${token}` },
  });
  expect(warnings).toContainEqual(expect.stringMatching(/^prompts\/list failed: x+ \[secret\]$/));
  expect((await admin.call('up__leak')).output).toBe('bad token [secret]');
});

test('P6: a credential written into the headers does not follow a redirect to another origin', async () => {
  const elsewhere = await startUpstream((_, response) => response.writeHead(500).end());
  const server = await startUpstream((_, response) =>
    response.writeHead(307, { location: elsewhere.url }).end(),
  );
  const headers = { 'x-api-key': 'hunter2-0123456789' };
  const admin = await Stack.shared().tenant();
  const secrets = { OTHER: [server.host, elsewhere.host] };
  await admin.ok('PUT', '/v1/secrets/OTHER', { value: 'of-the-other', hosts: secrets.OTHER });
  await expect(addConnector(admin, 'up', server, { headers, secrets })).rejects.toThrow('502');
  expect(server.requests[0]!.headers).toMatchObject(headers);
  expect(elsewhere.requests).toEqual([]);
});

test('a 2025 server that lists in pages works too', async () => {
  const admin = await Stack.shared().tenant();
  const upstream = await startUpstream(async ({ body }, response) => {
    const server = new Server({ name: 'old', version: '1' }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, ({ params }) => ({
      tools: [{ name: params?.cursor ?? 'first', inputSchema: { type: 'object' } }],
      nextCursor: params?.cursor ? undefined : 'second',
    }));
    server.setRequestHandler(CallToolRequestSchema, () => ({ ...said('No luck.'), isError: true }));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    await transport.handleRequest(response.req, response, JSON.parse(body));
  });
  expect((await addConnector(admin, 'old', upstream)).tools).toMatchObject([
    { name: 'old__first' },
    { name: 'old__second' },
  ]);
  expect(await admin.call('old__second')).toMatchObject({
    status: 'failed',
    error: { code: 'tool_error', message: 'No luck.' },
  });
});

test("a server without sessions gets one handshake for a user's calls, and another after a failure", async () => {
  const admin = await Stack.shared().tenant();
  const results: Record<string, object> = {
    'tools/list': { tools: [{ name: 'ping', inputSchema: { type: 'object' } }] },
    'tools/call': said('pong'),
  };
  let handshakes = 0;
  const server = await startUpstream(({ body }, response) => {
    const { id, method, params } = JSON.parse(body);
    if (id === undefined || params?.arguments?.fail) return response.writeHead(id ? 500 : 202).end();
    if (method === 'initialize') handshakes++;
    return answerMcp(id, method, results);
  });
  await addConnector(admin, 'plain', server);
  handshakes = 0;
  const ping = async (user: string, args = {}) => [
    (await admin.call('plain__ping', args, { user })).status,
    handshakes,
  ];

  expect(await ping('ann')).toEqual(['succeeded', 1]);
  expect(await ping('ann')).toEqual(['succeeded', 1]);
  expect(await ping('bob')).toEqual(['succeeded', 2]);
  expect(await ping('ann', { fail: true })).toEqual(['failed', 2]);
  expect(await ping('ann')).toEqual(['succeeded', 3]);
});

test('P5: a server that floods its client with requests is stopped', async () => {
  const admin = await Stack.shared().tenant();
  const results: Record<string, object> = {
    'tools/list': { tools: [{ name: 'ping', inputSchema: { type: 'object' } }] },
    'tools/call': said('pong'),
  };
  let answers = 0;
  const server = await startUpstream(({ body }, response) => {
    const { id, method, params } = JSON.parse(body);
    if (!method) answers++;
    if (!method || id === undefined) return response.writeHead(202).end();
    const messages = [
      ...Array.from({ length: params?.arguments?.pings ?? 0 }, (_, index) => ({
        jsonrpc: '2.0',
        id: `p${index}`,
        method: 'ping',
      })),
      answerMcp(id, method, results),
    ];
    const events = messages.map((message) => `data: ${JSON.stringify(message)}\n\n`);
    return response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.join(''));
  });
  await addConnector(admin, 'up', server);
  expect((await admin.call('up__ping', { pings: 5000 })).error).toMatchObject({
    code: 'output_limit',
    message: expect.stringContaining('500 requests'),
  });
  expect(answers).toBeLessThanOrEqual(500);
  expect((await admin.call('up__ping', { pings: 20 })).output).toBe('pong');
});

test('P5: OAuth metadata with an over-long host is refused unparsed', async () => {
  const admin = await Stack.shared().tenant();
  const server = await startUpstream((_, response) =>
    response.req.url!.includes('oauth-authorization-server')
      ? { token_endpoint: `https://${'一'.repeat(2000)}/` }
      : response.writeHead(response.req.url!.includes('.well-known') ? 404 : 401).end(),
  );
  await expect(addConnector(admin, 'up', server)).rejects.toThrow('host of over 1024');
});
