import assert from 'node:assert';
import { randomUUID } from 'node:crypto';
import { stringify } from 'yaml';
import type { Api } from '../support/api.js';
import { containersLabelled, hasDocker } from '../support/sandbox-drivers.js';
import { installEffects } from '../support/counting-skill.js';
import type { Stack } from '../support/stack.js';
import type { Stores } from '../support/stores.js';
import { until } from '../support/until.js';
import { inNewContainer, startTextbook } from './baselines.js';
import { CALCULATE, drive, heading, median, repeat, report, takeTurns, timed, type Work } from './load.js';
import { newAgent } from './product.js';

export async function throughput(stack: Stack, stores: Stores) {
  const textbook = await startTextbook(stores.redis.url);
  const { agent: plainAgent } = await newAgent(stack);
  const { agent: auditedAgent } = await newAgent(stack, { tier: 'CONTROLLED' });
  const rate = (api: Api) => async () => (await drive(api, CALCULATE, 64, { seconds: 3 })).perSecond;
  const p50 = (api: Api) => async () => (await drive(api, CALCULATE, 1, 300)).p50;
  for (const api of [textbook.api, plainAgent, auditedAgent]) await drive(api, CALCULATE, 64, 5000);
  const [baseline, plain, audited] = await takeTurns(5, [
    rate(textbook.api),
    rate(plainAgent),
    rate(auditedAgent),
  ]);
  const [baselineMs, plainMs] = await takeTurns(5, [p50(textbook.api), p50(plainAgent)]);
  await textbook.stop();
  heading('In-process calls', 'Work', 'Skillyard', 'Textbook', 'Ratio', 'Target');
  report('`calculate`, 64 connections, calls/s', plain, baseline, plain / baseline, '3 or more');
  report('The same, audited', audited, baseline, audited / baseline, '3 or more');
  report('`calculate`, 1 connection, p50 ms', plainMs, baselineMs, plainMs / baselineMs, '1 or less');
}

const printingOne = (tool: string, args: object): Work => ({
  request: () => ({ tool, args }),
  check: ({ data }) => assert.equal(data.stdout, '1\n'),
});
export const SHELL = printingOne('shell', { command: 'echo 1' });
export const PYTHON = printingOne('python_exec', { code: 'print(1)' });

export async function sandbox(stack: Stack) {
  if (!hasDocker) return console.log('\nNo Docker engine answers, so sandboxes were not measured.');
  const { admin, agent } = await newAgent(stack);
  const handler = 'async def handler(params):\n    return {"stdout": "1\\n"}\n';
  await admin.install({
    'SKILL.md': '---\nname: one\ndescription: One\n---',
    'fliiq.yaml': 'input_schema: {}',
    'main.py': handler,
  });
  const cases: [name: string, work: Work, command: string[], target?: string][] = [
    ['`python_exec`', PYTHON, ['python3', '-c', 'print(1)']],
    [
      "A kernel's `1 + 1`",
      {
        request: () => ({ tool: 'python_exec', args: { code: '1 + 1', kernel: 'bench' } }),
        check: ({ output }) => assert.equal(output, '2\n'),
      },
      ['python3', '-c', 'print(2 - 1)'],
      '40 or more',
    ],
    ['`shell`', SHELL, ['bash', '-c', 'echo 1']],
    [
      'A Python skill',
      printingOne('one', {}),
      ['python3', '-c', `import asyncio\n${handler}print(asyncio.run(handler({}))["stdout"])`],
      '',
    ],
  ];
  heading('Warm sandboxes', 'Work', 'Skillyard, p50 ms', 'New container, p50 ms', 'Times faster', 'Target');
  for (const [name, work, command, target = '25 or more'] of cases) {
    await drive(agent, work, 1, 200);
    const { Image } = (await containersLabelled(await stack.engineLabel()))[0]!;
    const [warm, cold] = await takeTurns(3, [
      async () => (await drive(agent, work, 1, 100)).p50,
      async () => median(await repeat(3, () => inNewContainer(Image, command))),
    ]);
    report(name, warm, cold, cold / warm, target);
  }
}

const STDIO_SERVER = `
import { createInterface } from 'node:readline';
const send = (id, result) => console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === 'initialize') send(id, { protocolVersion: '2025-11-25', capabilities: { tools: {} } });
  if (method === 'tools/list') send(id, { tools: [{ name: 'pid' }] });
  const answer = () => send(id, { content: [{ type: 'text', text: String(process.pid) }] });
  if (method === 'tools/call') params.arguments.ms ? setTimeout(answer, params.arguments.ms) : answer();
});`;

/** Installs a stdio MCP server whose tool `pid` gives its process id, after `ms` if that is given. */
export const installStdioServer = (admin: Api, name: string) =>
  admin.install({
    'connector.json': { name, mcp: { command: 'node', args: ['s.mjs'] } },
    's.mjs': STDIO_SERVER,
  });

export async function mcp(stack: Stack) {
  const { admin, agent } = await newAgent(stack);
  const count = async () => (await admin.get('/v1/instances')).items.length;
  for (let n = 0; n < 50; n++) await installStdioServer(admin, `s${n}`);
  const listed = (await agent.get('/v1/tools?limit=1000')).items.filter(({ name }: any) =>
    name.endsWith('__pid'),
  );
  assert.equal(listed.length, 50);
  heading('Stdio MCP servers', 'Work', 'Measured', 'Against', 'Ratio', 'Target');
  report("Servers started by listing 50 servers' tools", String(await count()), '', '', '0');

  const pid: Work = {
    request: () => ({ tool: 's0__pid' }),
    check: ({ output }) => assert.match(output, /^\d+$/),
  };
  const p50 = (work: Work) => async () => (await drive(agent, work, 1, 100)).p50;
  for (const work of [pid, PYTHON]) await p50(work)();
  const [warm, plain] = await takeTurns(3, [p50(pid), p50(PYTHON)]);
  report('A warm call against a warm `python_exec`, p50 ms', warm, plain, warm / plain, '2 or less');

  const pids = new Set<string>();
  const slow = async () => pids.add((await agent.call('s0__pid', { ms: 1000 })).output);
  const ms = await timed(() => Promise.all(Array.from({ length: 100 }, slow)));
  assert.deepEqual([pids.size, await count()], [1, 1]);
  report('100 parallel calls of one second on one process, ms', ms, 1000, ms / 1000, '');
}

export async function fairness(stack: Stack) {
  heading(
    'A quiet tenant beside 5,000 queued calls',
    'Lane',
    'Alone, p50 ms',
    'Beside them, p50 ms',
    'Still queued',
  );
  const lanes: [string, Work, object][] = [
    ['in-process', CALCULATE, { tool: 'effects__hold', args: { tag: 'noise' } }],
    ['sandbox', SHELL, { tool: 'shell', args: { command: 'sleep 1' } }],
  ];
  for (const [lane, work, noise] of lanes) {
    const [quiet, noisy] = [await newAgent(stack), await newAgent(stack)];
    const effects = await installEffects(noisy.admin);
    const latency = async () =>
      median(await repeat(3, async () => (await drive(quiet.agent, work, 1, 100)).p50));
    const count = async (status: string) =>
      (
        await stack.sql(`SELECT count(*)::int FROM calls WHERE finished_at IS NULL AND status LIKE $1`, [
          status,
        ])
      )[0].count;
    const alone = await latency();
    await drive(noisy.agent, { request: () => ({ ...noise, waitMs: 0 }), check: () => undefined }, 32, 5300);
    report(lane, alone, await latency(), String(await count('queued')));
    await noisy.admin.ok('DELETE', `/v1/keys/${noisy.agent.keyId}`);
    effects.releaseAll();
    await until(async () => (await count('%')) === 0);
  }
}

export async function install(stack: Stack) {
  const { agent } = await newAgent(stack);
  const properties = { name: { type: 'string' }, tags: { type: 'array', items: { type: 'string' } } };
  const runs = await repeat(3, async () => {
    const paths = Array.from({ length: 1000 }, (_, n) => {
      const schema = { type: 'object', properties: { ...properties, [randomUUID()]: { type: 'integer' } } };
      return [`/things/${n}`, { post: { requestBody: { content: { 'application/json': { schema } } } } }];
    });
    const document = { openapi: '3.1.0', info: { title: 'things' }, servers: [{ url: 'http://127.0.0.1' }] };
    const files = {
      'openapi.yaml': stringify(
        { ...document, paths: Object.fromEntries(paths) },
        { aliasDuplicateObjects: false },
      ),
    };
    const admin = await stack.tenant();
    let ms = 0;
    const installing = timed(async () => assert.equal((await admin.install(files)).tools.length, 1000)).then(
      (took) => (ms = took),
    );
    const waits = [];
    while (ms === 0) waits.push(await timed(() => agent.call('echo', { message: 'quiet' })));
    await installing;
    return [ms, median(waits), Math.max(...waits)];
  });
  heading(
    'An OpenAPI document of 1,000 operations',
    'Install, ms',
    "Another tenant's p50, ms",
    'Its slowest, ms',
  );
  report(...[0, 1, 2].map((column) => median(runs.map((run) => run[column]!))));
}
