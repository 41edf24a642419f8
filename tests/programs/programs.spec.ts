import { beforeAll, expect, test } from '@jest/globals';
import { Skillyard } from '#shared/sdk';
import { modernClient } from '../mcp/support.js';
import type { Api } from '../support/api.js';
import { installEffects } from '../support/counting-skill.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';
import { compile, listDeclarations } from './compile.js';

const stack = Stack.shared();
let admin: Api;
let effects: Awaited<ReturnType<typeof installEffects>>;

const run = (code: string, options = {}, api = admin) =>
  api.call('run_code', { code }, { waitMs: 50_000, ...options });
const start = (code: string) => run(code, { waitMs: 0 });
const children = async ({ id }: any, filter = '') =>
  (await admin.get(`/v1/calls?parentId=${id}&order=oldest${filter}`)).items;
const heldChild = (call: any) => until(async () => (await children(call, '&status=awaiting_approval'))[0]);
const isParked = async ({ id }: any) =>
  (await stack.sql("SELECT FROM calls WHERE id = $1 AND status = 'running' AND lease_until IS NULL", [id]))
    .length > 0;

beforeAll(async () => {
  admin = await stack.tenant();
  effects = await installEffects(admin);
  const rules = [
    { tool: 'effects__now', when: 'args.tag.startsWith("ask")', effect: 'ask' },
    { tool: 'effects__now', when: 'args.tag == "denied"', effect: 'deny' },
    { tool: 'signer__*', effect: 'ask' },
  ];
  await admin.ok('PUT', '/v1/policy', { rules });
});

test("children are ordinary calls with the caller's rights, user and session", async () => {
  const agent = await admin.withKey({ tools: ['run_code', 'calculate', 'effects__*'] });
  const call = await run(
    `const sums = await Promise.all([1, 2].map((n: number) => tools.calculate({ expression: n + '+1' })));
     console.log('sums', sums.length);
     const refused = [tools.datetime(), tools.effects__now({ tag: 'denied' }), tools.nothing(), tools.calculate(1)];
     const codes = (await Promise.allSettled(refused)).map(({ reason }) => reason.code);
     return { values: sums.map(({ data }) => data.value), codes, powers: [typeof fetch, typeof process, typeof require] };`,
    { user: 'ada', session: 's' },
    agent,
  );
  expect(call).toMatchObject({ status: 'succeeded', output: 'sums 2\n' });
  expect(call.data).toEqual({
    result: {
      values: [2, 3],
      codes: ['tool_not_allowed', 'policy_denied', 'tool_not_found', 'invalid_arguments'],
      powers: Array(3).fill('undefined'),
    },
  });
  const child = { tool: 'calculate', keyId: agent.keyId, user: 'ada', session: 's', parentId: call.id };
  expect(await children(call)).toMatchObject([child, child]);
});

test.each([
  ['const a = 1;\nconst b = ;', 'syntax_error', /^Line 2: SyntaxError/],
  ['let a: number;\r\n\r\nnull.x;', 'program_failed', /^Line 3: TypeError/],
  ['enum E { A, B }\nthrow new Error(E[1]);', 'program_failed', /^Line 2: Error: B$/],
  [
    '\nawait tools.effects__now({ tag: "denied" });',
    'program_failed',
    /^Line 2: .*effects__now: policy_denied/,
  ],
  ['\ntools.nothing();', 'program_failed', /^Line 2: Unhandled .*tool_not_found/],
  ['const a = {}; a.a = a; return a;', 'program_failed', /circular/],
  ['await new Promise(() => {});', 'program_stuck', /nothing can settle: no call or timer is left\.$/],
  [
    'await new Promise(async (resolve) => {\nresolve(await tools.nothing()); });',
    'program_stuck',
    /nothing can settle.* Line 2: Unhandled .*tool_not_found/,
  ],
  ['for (;;) tools.datetime();', 'call_limit', /may make 1000 calls/],
  [
    'for (let i = 0; i < 4; i++) tools.datetime({ a: Array(330000).fill({}) });',
    'call_limit',
    /128 MiB of memory/,
  ],
])('%j ends with its cause', async (code, errorCode, message) => {
  expect(await run(code)).toMatchObject({
    status: 'failed',
    error: { code: errorCode, message: expect.stringMatching(message) },
  });
});

test('P8: a call with a second argument is not made, though a tool can be the callback of map', async () => {
  const call = await run(`
    const extras = [[{ dryRun: true }], [true], [5000], [undefined, { dryRun: true }]];
    const refused = extras.map((extra) => tools.effects__now({ tag: 'extra' }, ...extra).catch(String));
    await Promise.all([tools.effects__now({ tag: 'plain' }, undefined), ...[{ tag: 'mapped' }].map(tools.effects__now)]);
    return Promise.all(refused);`);
  expect(call.data.result).toEqual(Array(4).fill(expect.stringMatching(/^TypeError: .*takes one argument/)));
  expect(['extra', 'plain', 'mapped'].map(effects.count)).toEqual([0, 1, 1]);
});

test('a large result reaches the program whole, and an artifact passes to the next child', async () => {
  const rows = Array.from({ length: 40_000 }, (_, id) => ({
    id,
    text: `row "${id}" \u{1F600} of a long list`,
  }));
  const upstream = await startUpstream(({ method }) => (method === 'GET' ? rows : {}));
  const call = await run(`
    const { output, data, artifacts } = await tools.http_request({ url: '${upstream.url}' });
    await tools.http_request({ url: '${upstream.url}', method: 'POST', file: { artifact: artifacts.find(({ name }) => name === 'data.json').id } });
    return [data.body.length, data.body.at(-1), JSON.parse(output.slice(output.indexOf('[{'))).length];`);
  upstream.close();
  expect(call).toMatchObject({ data: { result: [rows.length, rows.at(-1), rows.length] }, artifacts: [] });
  expect(JSON.stringify(JSON.parse(upstream.requests[1]!.body).body)).toBe(JSON.stringify(rows));
});

test('a held child parks the program, which replays its time, chance and log, and can catch a rejection', async () => {
  const call = await start(`
    const tag = ['first', Math.random(), Date.now(), crypto.randomUUID(), new Date().toISOString()].join(' ');
    console.log('began');
    await tools.effects__now({ tag });
    const rejected = tools.effects__now({ tag: 'ask 1' }).catch(({ status }) => status);
    const approved = tools.effects__now({ tag: 'ask 2' }).then(() => tools.effects__now({ tag: 'after 2' }));
    return [tag, await rejected, (await approved).status];`);
  await until(() => isParked(call));
  const held = await children(call, '&status=awaiting_approval');
  const decide = (tag: string, verb: string) =>
    admin.ok('POST', `/v1/calls/${held.find(({ args }: any) => args.tag === tag).id}/${verb}`, {});
  await decide('ask 2', 'approve');
  await until(() => effects.count('after 2'));
  await decide('ask 1', 'reject');

  const { output, data } = await admin.ended(call);
  const firsts = effects.tags().filter((tag) => tag.startsWith('first'));
  expect({ output, data }).toEqual({
    output: 'began\n',
    data: { result: [...firsts, 'rejected', 'succeeded'] },
  });
  expect(['ask 1', 'ask 2', 'after 2'].map(effects.count)).toEqual([0, 1, 1]);
});

test('a replay that asks for another call fails, and does not make it', async () => {
  const call = await start(`await tools.effects__now({ tag: 'ask ' + Math.random() });`);
  await until(() => isParked(call));
  const { id, args } = await heldChild(call);
  await stack.sql(
    `UPDATE run_steps SET plan = regexp_replace(plan, '"seed":"\\w+"', $2) WHERE call_id = $1`,
    [call.id, `"seed":"${'0'.repeat(32)}"`],
  );
  await admin.ok('POST', `/v1/calls/${id}/approve`, {});
  expect((await admin.ended(call)).error.code).toBe('program_diverged');
  expect(await children(call)).toMatchObject([{ args }]);
});

test('a program cannot catch the finding that another call was made in the place of its own', async () => {
  const call = await start(`await tools.effects__now({ tag: 'ask other' }).catch(() => tools.datetime());`);
  await until(() => isParked(call));
  const { id } = await heldChild(call);
  await stack.sql(`UPDATE calls SET request_digest = repeat('0', 64) WHERE id = $1`, [id]);
  await admin.ok('POST', `/v1/calls/${id}/approve`, {});
  expect((await admin.ended(call)).error.code).toBe('program_diverged');
  expect(await children(call)).toMatchObject([{ id }]);
});

test('cancelling a program cancels its children, and a failure cancels those that are held', async () => {
  const call = await start(
    `await Promise.all([tools.effects__hold({ tag: 'long' }), tools.effects__now({ tag: 'ask' })]);`,
  );
  await Promise.all([until(() => effects.held.has('long')), heldChild(call)]);
  expect((await admin.ok('POST', `/v1/calls/${call.id}/cancel`)).status).toBe('cancelled');
  await until(async () => (await children(call, '&status=cancelled')).length === 2);

  const failed = await run(`tools.effects__now({ tag: 'ask' }); throw new Error('no');`);
  expect(failed).toMatchObject({ status: 'failed', data: { unawaited: [{ status: 'cancelled' }] } });
});

test('a program ends only after the calls that it did not await, and names them', async () => {
  const call = await run(
    `tools.effects__now({ tag: 'a' }).then(() => tools.effects__now({ tag: 'b' })); return 1;`,
  );
  const made = await children(call);
  expect(made).toMatchObject([{ status: 'succeeded' }, { status: 'succeeded' }]);
  expect(call.data).toEqual({
    result: 1,
    unawaited: made.map(({ id }: any) => ({ id, tool: 'effects__now', status: 'succeeded' })),
  });
  expect(call.output).toContain(made[0].id);
});

test("the SDK's runCode passes arguments, and the output counts the timers that were dropped", async () => {
  const code = 'setTimeout(() => tools.datetime(), 60_000); return args.n + 1;';
  const call = await new Skillyard(admin).runCode(code, { n: 1 });
  expect(call).toMatchObject({ status: 'succeeded', data: { result: 2 } });
  expect(call.output).toMatch(/Timers.*dropped: 1/);
});

test('an MCP client sees three tools, finds declarations, and is told of a held child', async () => {
  const client = await modernClient(admin, { query: '?tools=code&waitMs=0' });
  const use = async (name: string, args: any, via = client) =>
    ((await via.callTool({ name, arguments: args })).content as any)[0].text;
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual([
    'search_tools',
    'run_code',
    'get_call_result',
  ]);
  expect(await use('search_tools', { query: 'calculate', limit: 1 })).toMatch(
    /calculate\(args: \{.*expression: string/,
  );

  const code = `return (await tools.effects__now({ tag: 'ask mcp' })).data`;
  const id = /Call (\S+)/.exec(await use('run_code', { code }))![1];
  const held = await heldChild({ id });
  expect(await use('get_call_result', { id })).toContain(held.approval.url);
  await admin.ok('POST', `/v1/calls/${held.id}/approve`, {});
  await admin.ended({ id: id! });
  expect(await use('get_call_result', { id })).toContain('{"result":{"tag":"ask mcp"}}');
});

test('a program that worked is kept as a skill, with declarations that compile like those of every built-in', async () => {
  const code = `return (await tools.calculate({ expression: args['the-sum'] })).data.value;`;
  const call = await admin.call('run_code', { code, args: { 'the-sum': '1+1' } });
  const about = { name: '2-sums.new', description: 'Adds */ up.' };
  const refusal = await admin.send('POST', '/v1/drafts', { callId: (await run('throw 1')).id, ...about });
  expect(refusal.body.code).toBe('conflict');
  const draft = await admin.ok('POST', '/v1/drafts', { callId: call.id, ...about });
  expect(draft).toMatchObject({ origin: 'kept', status: 'pending', evidence: { tools: ['calculate'] } });
  expect((await admin.send('POST', '/v1/calls', { tool: about.name })).body.code).toBe('tool_not_found');
  await admin.ok('POST', '/api/skills/approve', { skill_id: draft.id });

  const use = `return (await tools['2-sums.new']({ 'the-sum': '2+3' })).data.result;`;
  expect((await run(use)).data).toEqual({ result: 5 });
  const declarations = await listDeclarations(admin);
  expect(declarations.map(({ name }) => name)).toEqual(
    (await admin.get('/v1/tools')).items.map(({ name }: any) => name),
  );
  const misuse = `// @ts-expect-error\ntools.calculate({});\n// @ts-expect-error\ntools.memory({ action: 'juggle' });`;
  expect(compile(declarations, `${misuse}\n${use}`)).toBe('');
});

test('the review queue holds only so many bytes, and a decided draft frees its room and expires', async () => {
  const owner = await stack.tenant();
  const inputSchema = { type: 'object', description: 'a'.repeat(900_000) };
  const body = {
    callId: (await run('return 1', {}, owner)).id,
    name: 'one',
    description: 'One.',
    inputSchema,
  };
  const keep = () => owner.send('POST', '/v1/drafts', body);

  const replies = await Promise.all([keep(), keep(), keep(), keep(), keep()]);
  expect(replies.map((reply) => reply.body.code).filter(Boolean)).toEqual(['too_large']);

  const [{ id }] = (await owner.get('/v1/drafts')).items;
  await owner.ok('POST', '/api/skills/reject', { skill_id: id });
  expect((await keep()).body.status).toBe('pending');
  await stack.sql(`UPDATE drafts SET created_at = now() - interval '31 days' WHERE tenant_id = $1`, [
    owner.tenantId,
  ]);
  await until(async () => (await owner.send('GET', `/v1/drafts/${id}`)).status === 404);
  expect((await owner.get('/v1/drafts')).items).toHaveLength(4);
});

test.each([
  ['return { mean: 0 / 0 }', '"mean" is NaN'],
  ['return [new Set([1])]', '"0" is a Set'],
  ["await tools.echo({ message: new Map([['a', 1]]) })", '"message" is a Map'],
])('P8: a value that JSON would lose fails the program: %s', async (code, cause) => {
  expect((await run(code)).error).toEqual({
    code: 'program_failed',
    message: expect.stringContaining(cause),
  });
});

test('P8: an OwliaBot skill is told of a cut result, and fails if it returns what JSON would lose', async () => {
  const tools = ['read', 'divide'].map((name) => ({
    name,
    description: 'Tests.',
    security: { level: 'read' },
  }));
  await admin.install({
    'package.json': { name: 'lossy', version: '1.0.0', owliabot: { tools } },
    'index.js': `export const tools = {
      read: async (_, { callTool }) => [await callTool('shell', { command: "printf '\\\\351'" })],
      divide: () => ({ ratio: 1 / 0 }),
    };`,
  });
  expect((await admin.call('lossy__read')).data).toMatchObject([{ success: true, truncated: true }]);
  expect(await admin.call('lossy__divide')).toMatchObject({
    output: '{"ratio":null}',
    note: expect.stringContaining('"ratio" is Infinity'),
    incomplete: true,
  });
});

test("OwliaBot's callTool and callSigner are children under policy and approval", async () => {
  const tool = { name: 'pay', description: 'Pays.', security: { level: 'read' } };
  await admin.install({
    'package.json': { name: 'wallet', version: '1.0.0', owliabot: { tools: [tool] } },
    'index.js': `export const tools = { pay: async (_, { callTool, callSigner }) => [
      ...await Promise.all(['owl', 'denied'].map((tag) => callTool('effects__now', { tag }))),
      await callSigner('transfer', { amount: '1' }),
    ] };`,
  });
  const missing = { success: false, error: expect.stringContaining('named "signer"') };
  expect((await admin.call('wallet__pay')).data).toMatchObject([
    { success: true, data: { tag: 'owl' } },
    { success: false },
    missing,
  ]);

  const signer = await startUpstream(() => ({ txHash: '0x1' }));
  const params = [{ name: 'amount', type: 'string' }];
  const endpoints = [{ id: 'transfer', method: 'POST', url: signer.url, description: 'Signs.', params }];
  await admin.install({ 'manifest.json': { skill_id: 'signer', description: 'Signs.', endpoints } });
  const call = await admin.call('wallet__pay', {}, { waitMs: 0 });
  const { id } = await heldChild(call);
  expect(signer.requests).toEqual([]);
  await admin.ok('POST', `/v1/calls/${id}/approve`, {});
  expect((await admin.ended(call)).data[2]).toEqual({ success: true, data: { txHash: '0x1' } });
  signer.close();
  expect(signer.requests).toMatchObject([{ body: '{"amount":"1"}' }]);
});
