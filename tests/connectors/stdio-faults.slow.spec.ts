import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { said, v1Client } from '../mcp/support.js';
import { shell, trustingTenant, underEachDriver } from '../sandbox/drivers.js';
import type { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';

const SERVER = `
import { readdirSync, writeFileSync, writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const state = { calls: 0, cancelled: 0, met: [] };
const waiting = new Map();
const tools = {
  state: () => JSON.stringify({ calls: ++state.calls, cancelled: state.cancelled }),
  meet: ({ of }) => new Promise((resolve) => state.met.push(resolve) === of && state.met.splice(0).forEach((go) => go('met'))),
  ask: () => new Promise((resolve) => {
    waiting.set('q', ({ result, error }) => resolve(result?.content.word ?? error.message));
    send({ id: 'q', method: 'elicitation/create', params: { message: '?', requestedSchema: { type: 'object', properties: {} } } });
  }),
  save: () => (writeFileSync(process.env.HOME + '/kept', ''), readdirSync('/data').join()),
  write: ({ name, of }) => (writeFileSync('/data/out/' + name, name), of ? tools.meet({ of }) : 'written'),
  outputs: () => readdirSync('/data/out').join(),
  files: () => readdirSync('/data').join(),
  wait: () => new Promise(() => {}),
  spin() { for (;;); },
  flood() { for (;;) try { writeSync(2, 'x'.repeat(65536)); } catch {} },
  crash() { writeSync(2, 'Bad key ' + process.env.TOKEN + ', giving up\\n'); process.exit(3); },
};
createInterface({ input: process.stdin }).on('line', async (line) => {
  const message = JSON.parse(line);
  const { id, method, params } = message;
  if (!method) waiting.get(id)(message);
  else if (method === 'notifications/cancelled') state.cancelled++;
  else if (method === 'initialize') send({ id, result: { protocolVersion: '2025-11-25', capabilities: { tools: {} } } });
  else if (method === 'tools/list') send({ id, result: { tools: Object.keys(tools).map((name) => ({ name })) } });
  else if (method === 'tools/call') send({ id, result: { content: [{ type: 'text', text: await tools[params.name](params.arguments) }] } });
  else if (id !== undefined) send({ id, result: {} });
});`;

const TOKEN = 'a-token-that-the-server-holds';

async function tenantWithServer(stack: Stack) {
  const admin = await trustingTenant(stack);
  const mcp = { command: 'node', args: ['server.mjs'], secrets: { TOKEN: [] } };
  await admin.ok('PUT', '/v1/secrets/TOKEN', { value: TOKEN, hosts: ['api.test'], expose: true });
  await admin.install({ 'connector.json': { name: 's', mcp, workspace: 'private' }, 'server.mjs': SERVER });
  return admin;
}

underEachDriver((stack) => {
  let admin: Api;
  const state = async () => {
    const { output, restarted } = await admin.call('s__state');
    return { ...JSON.parse(output), restarted };
  };
  beforeAll(async () => void (admin = await tenantWithServer(stack())));

  test('calls with equal rights overlap on one process, past the number of slots, and others wait their turn', async () => {
    expect((await admin.get('/v1/instances')).items).toEqual([]);
    const meet = () => admin.call('s__meet', { of: 20 }, { waitMs: 0 });
    const first = await meet();
    const rest = await Promise.all(Array.from({ length: 18 }, meet));
    await until(async () => (await admin.get('/v1/calls?status=running')).items.length === 19);
    const last = await meet();
    for (const call of [first, ...rest, last]) expect((await admin.ended(call)).output).toBe('met');

    const blocking = await admin.call('s__wait', {}, { waitMs: 0 });
    expect((await admin.call('s__state', {}, { session: 'other', waitMs: 500 })).status).toBe('queued');
    await until(async () => (await admin.get(`/v1/calls/${blocking.id}`)).status === 'running');
    await admin.ok('POST', `/v1/calls/${blocking.id}/cancel`);
    expect(await state()).toEqual({ calls: 2, cancelled: 1 });
  });

  test('each overlapping call gets the files that appeared while it ran', async () => {
    const listNames = ({ artifacts }: any) => artifacts.map(({ name }: any) => name);
    const slow = await admin.call('s__write', { name: 'a', of: 2 }, { waitMs: 0 });
    await until(async () => (await admin.call('s__outputs')).output.startsWith('a'));
    expect(listNames(await admin.call('s__write', { name: 'b' }))).toEqual(['b']);
    expect(listNames(await admin.call('s__write', { name: 'b' }))).toEqual(['b']);
    expect(listNames(await admin.call('s__meet', { of: 2 }))).toEqual([]);
    expect(listNames(await admin.ended(slow))).toEqual(['a', 'b']);
  });

  test('a private workspace is its home, lasts, and is apart from /data', async () => {
    await shell(admin, 'touch shared');
    expect((await admin.call('s__save')).output).toBe('kept,out');
    expect((await shell(admin, 'ls')).data.stdout).toBe('out\nshared\n');
    const { items } = await admin.get('/v1/instances');
    await admin.ok('DELETE', `/v1/instances/${items[0].id}`);
    expect(await admin.call('s__files')).toMatchObject({ output: 'kept,out', restarted: true });

    await admin.call('s__save', {}, { user: 'ada' });
    await admin.ok('DELETE', '/v1/users/ada');
    expect((await admin.call('s__files', {}, { user: 'ada' })).output).toBe('out');
  });

  test('a server that crashes, hangs or floods fails its call, and the next is told', async () => {
    const crashed = await admin.call('s__crash');
    expect(crashed.error).toMatchObject({
      code: 'process_exited',
      message: expect.stringContaining('code 3'),
    });
    await until(async () => (await admin.get('/v1/connectors/s/logs')).items.length > 0);
    expect((await admin.get('/v1/connectors/s/logs')).items).toMatchObject([
      { user: null, text: 'Bad key [secret], giving up\n' },
    ]);
    expect(await state()).toMatchObject({ calls: 1, restarted: true });

    expect((await admin.call('s__spin', {}, { timeoutMs: 300 })).status).toBe('timed_out');
    expect(await state()).toMatchObject({ calls: 1, restarted: true });
    expect((await admin.call('s__flood')).error.code).toBe('output_limit');
    expect(await state()).toMatchObject({ calls: 1, restarted: true });
  });
});

let own: Stack | undefined;
afterAll(() => own?.stop());

test('a request for input is answered through another gateway, and refused if it cannot be traced', async () => {
  own = await Stack.start({}, { gateways: 2 });
  const admin = await tenantWithServer(own);
  const [asking, answering] = own.gateways.map((gateway) => admin.at(gateway));
  const client = await v1Client(asking!, { capabilities: { elicitation: {} } });
  const answerFrom = (sessionId: string, id: unknown, word: string) =>
    answering!.ok(
      'POST',
      '/mcp',
      { jsonrpc: '2.0', id, result: { action: 'accept', content: { word } } },
      { accept: 'application/json, text/event-stream', 'mcp-session-id': sessionId },
    );
  client.setRequestHandler(ElicitRequestSchema, async (_, { requestId }) => {
    await answerFrom('another-client', requestId, 'forged');
    await answerFrom(client.transport!.sessionId!, requestId, 'relayed');
    return new Promise<never>(() => undefined);
  });
  expect((await client.callTool({ name: 's__ask' })).content).toEqual(said('relayed').content);

  const { id } = await admin.call('s__wait', {}, { waitMs: 0 });
  await until(async () => (await admin.get(`/v1/calls/${id}`)).status === 'running');
  expect((await admin.call('s__ask')).output).toContain('could not be traced');

  // The server may go on with a stopped call, and ask on its behalf.
  await admin.ok('POST', `/v1/calls/${id}/cancel`);
  expect(JSON.stringify(await client.callTool({ name: 's__ask' }))).toContain('could not be traced');
});
