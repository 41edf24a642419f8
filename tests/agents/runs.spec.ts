import { spawnSync } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { Redis } from 'ioredis';
import { Skillyard } from '#shared/sdk';
import { CLI, runCli } from '../support/cli.js';
import { installEffects } from '../support/counting-skill.js';
import { toolResults, useScriptedModel, type Move } from '../support/model.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

const stack = Stack.shared();
const countTurns = (request: any) => request.messages.filter(({ role }: any) => role === 'assistant').length;
/** Makes the moves in turn, then answers with the results it saw. */
const playing =
  (...moves: Move[]) =>
  (request: any) =>
    moves[countTurns(request)] ?? toolResults(request).join(' | ');

async function readStoredData({ id }: { id: string }) {
  const rows = await stack.sql('SELECT outcomes FROM run_steps WHERE call_id = $1 ORDER BY position', [id]);
  return rows.flatMap(({ outcomes }: any) => JSON.parse(outcomes).map(({ data }: any) => data));
}

test('with no model, runs and sub-agents are 503 and say how to set one', async () => {
  const admin = await stack.tenant();
  const refusal = { status: 503, body: { error: expect.stringContaining('skillyard model set') } };
  expect(await admin.send('POST', '/v1/runs', { prompt: 'Go' })).toMatchObject(refusal);
  expect(
    await admin.send('POST', '/v1/calls', { tool: 'agent_manager', args: { action: 'list' } }),
  ).toMatchObject(refusal);
  expect((await admin.get('/v1/tools?q=run_agent')).items[0].unavailable).toContain('No model');
});

test("a run calls tools with its key's rights, and the model can correct its mistakes", async () => {
  const admin = await stack.tenant();
  const model = await useScriptedModel(
    admin,
    playing(
      [
        ['calculate', { expr: '1' }],
        ['http_request', { url: 'x' }],
      ],
      [['calculate', { expression: '6 * 7' }]],
    ),
  );
  const agent = await admin.withKey({});
  const { code, stdout, stderr } = await runCli(['run', 'What is 6 * 7?', '--json'], {
    SKILLYARD_URL: stack.url,
    SKILLYARD_KEY: agent.key,
  });
  const run = JSON.parse(stdout);
  expect([code, stderr]).toEqual([0, expect.stringContaining('calculate: succeeded')]);
  expect(run.output).toMatch(
    /expr: is not a known argument.* \| .*no tool named "http_request".* \| 6 \* 7 = 42/,
  );
  expect(run).toMatchObject({
    data: { steps: 3, tokens: 300 },
    steps: [{}, { calls: [{ tool: 'calculate', status: 'succeeded' }] }, { calls: [] }],
  });
  expect((await agent.get(`/v1/calls?parentId=${run.id}`)).items).toHaveLength(1);
  expect(model.requests[0]!.headers.authorization).toBe('Bearer model-key-123');
  expect(run.steps[0].calls).toMatchObject([
    { id: null, status: 'refused' },
    { id: null, status: 'refused' },
  ]);
  expect(await readStoredData(run)).toEqual([null, null, null]);
});

test("a sequence stores a step's data only if a later step or its own result takes it", async () => {
  const admin = await stack.tenant();
  const calculate = (expression: object) => ({ tool: 'calculate', args: { expression } });
  const steps = [
    calculate({ value: '2 + 3' }),
    calculate({ value: '1 + 1' }),
    { tool: 'echo', args: { message: { step: 1, path: ['output'] } } },
    calculate({ step: 0, path: ['data', 'value'], suffix: ' * 2' }),
  ];
  await admin.install({ 'sequence.json': { name: 'sums', description: 'Sums', steps } });
  const call = await admin.call('sums');
  expect(call.data).toMatchObject({ value: 10 });
  expect(await readStoredData(call)).toMatchObject([{ value: 5 }, null, null, { value: 10 }]);
});

test('a run is offered the tools that its globs match, however many globs it has', async () => {
  const admin = await stack.tenant();
  const model = await useScriptedModel(admin, playing('Done'));
  const tools = [...Array.from({ length: 20_000 }, (_, index) => `*z${index}`), 'ec**', 'datetime'];
  expect(await admin.ok('POST', '/v1/runs', { prompt: 'Go', tools })).toMatchObject({ output: 'Done' });
  const offered = JSON.parse(model.requests[0]!.body).tools.map((tool: any) => tool.function.name);
  expect(offered).toEqual(['datetime', 'echo', 'artifact']);
});

test.each([
  [{ maxSteps: 2 }, '2 steps'],
  [{ maxTokens: 150 }, '150 tokens'],
  [{ maxSeconds: 0.001 }, '0.001 seconds'],
])('a run stops at its budget %j', async (budget, spent) => {
  const admin = await stack.tenant();
  const model = await useScriptedModel(admin, () => [['datetime', {}]]);
  const run = await admin.ok('POST', '/v1/runs', { prompt: 'For ever', ...budget });
  expect(run).toMatchObject({
    status: 'failed',
    error: { code: 'budget_exhausted', message: expect.stringContaining(spent) },
  });
  expect(model.requests.length).toBeLessThanOrEqual(2);
});

test.each([
  ['length', 'its length limit'],
  ['content_filter', 'content filter'],
  ['error', 'the provider (error)'],
  ['abort', 'the provider (abort)'],
])('P8: a reply cut short (%s) makes no call, and is no answer', async (finishReason, cause) => {
  const admin = await stack.tenant();
  await useScriptedModel(
    admin,
    playing({ said: [['echo', { message: 'Half' }]], finishReason }, { said: 'The answer is', finishReason }),
  );
  expect(await admin.ok('POST', '/v1/runs', { prompt: 'Go' })).toMatchObject({
    status: 'failed',
    output: expect.stringContaining('The answer is'),
    error: { code: 'model_failed', message: expect.stringContaining(cause) },
    steps: [{ calls: [{ status: 'refused' }] }, { calls: [] }],
  });
});

test('P8: the CLI says that an answer was cut, and fails if it cannot print it', async () => {
  const admin = await stack.tenant();
  await useScriptedModel(admin, playing('x'.repeat(200_000)));
  const env = { SKILLYARD_URL: stack.url, SKILLYARD_KEY: admin.key };
  expect((await runCli(['run', 'Go'], env)).stderr).toMatch(
    /Artifact: output.txt.*Part of the result was left out/s,
  );
  const full = openSync('/dev/full', 'w');
  const { status, stderr } = spawnSync(process.execPath, [CLI, 'call', 'echo', 'message=hi'], {
    env: { ...process.env, ...env },
    stdio: ['ignore', full, 'pipe'],
  });
  closeSync(full);
  expect([status, String(stderr)]).toEqual([1, expect.stringContaining('could not be written: ENOSPC')]);
});

test("P6: an error that quotes the model's key is masked", async () => {
  const admin = await stack.tenant();
  await useScriptedModel(admin, playing('Unreached'), { apiKey: 'planted-first\nplanted-second' });
  const run = await admin.ok('POST', '/v1/runs', { prompt: 'Go' });
  expect(run.error.code).toBe('model_failed');
  expect(JSON.stringify(run)).not.toContain('planted');
});

test('a run waits for an approval without a worker, and cancelling one stops its calls', async () => {
  const admin = await stack.tenant();
  const effects = await installEffects(admin);
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'effects__now', effect: 'ask' }] });
  await useScriptedModel(
    admin,
    playing([['effects__now', { tag: 'held' }]], [['effects__hold', { tag: 'slow' }]]),
  );
  const { id } = await admin.ok('POST', '/v1/runs', { prompt: 'Go', waitMs: 0 });
  await until(
    async () =>
      (
        await stack.sql(`SELECT FROM calls WHERE id = $1 AND status = 'running' AND lease_until IS NULL`, [
          id,
        ])
      ).length,
  );
  const [held] = (await admin.get(`/v1/runs/${id}`)).steps[0].calls;
  expect(held.status).toBe('awaiting_approval');
  await admin.ok('POST', `/v1/calls/${held.id}/approve`);
  await until(() => effects.held.has('slow'));
  expect(await admin.ok('POST', `/v1/runs/${id}/cancel`)).toMatchObject({ status: 'cancelled' });
  await until(() => effects.held.size === 0);
  expect(effects.tags()).toEqual(['held', 'slow']);
  const [child] = (await admin.get(`/v1/calls?parentId=${id}`)).items;
  expect((await admin.ended(child)).cancelledBy).toBe(`key:${child.keyId}`);
});

test('a run whose worker is killed mid-way finishes with no call repeated', async () => {
  const own = await Stack.start({ SKILLYARD_WORKER_LANES: 'in-process' });
  try {
    const admin = await own.tenant();
    const effects = await installEffects(admin);
    const play = playing([['effects__now', { tag: 'first' }]], [['effects__now', { tag: 'second' }]]);
    const model = await useScriptedModel(admin, (request) =>
      model.requests.length === 2 ? new Promise<Move>(() => undefined) : play(request),
    );
    const run = await admin.ok('POST', '/v1/runs', { prompt: 'Go', waitMs: 0 });
    await until(() => model.requests.length === 2);
    await own.workers[0]!.stop('SIGKILL');
    await own.sql(`UPDATE calls SET lease_until = now() WHERE status = 'running'`);
    await own.addWorker();
    expect(await admin.ended(run)).toMatchObject({ status: 'succeeded', data: { steps: 3 } });
    expect(effects.tags()).toEqual(['first', 'second']);
  } finally {
    await own.stop();
  }
}, 180_000);

describe('sub-agents', () => {
  test('with long profiles are listed in pages, and found past the first', async () => {
    const admin = await stack.tenant();
    const oldest = await admin.ok('POST', '/v1/agents', {
      name: 'oldest',
      instructions: '\u0001'.repeat(20_000),
    });
    await stack.sql(
      `INSERT INTO agents (tenant_id, id, key_id, end_user, name, status, profile)
       SELECT tenant_id, ('ffffffff-0000-7000-8000-' || lpad(n::text, 12, '0'))::uuid, key_id, '', n, status, profile
       FROM agents, generate_series(1, 210) n WHERE id = $1`,
      [oldest.id],
    );
    const first = await admin.get('/v1/agents');
    const rest = await admin.get(`/v1/agents?cursor=${first.nextCursor}`);
    expect([first.items.length, rest.nextCursor]).toEqual([209, null]);
    expect(rest.items.map(({ name }: any) => name)).toEqual(['1', 'oldest']);
    await useScriptedModel(admin, playing('Unreached'));
    expect(await admin.call('agent_manager', { action: 'list' })).toMatchObject({
      truncated: true,
      output: expect.stringMatching(/^\[The agents are too large to list whole. These are the newest 209.\]/),
    });
    expect((await admin.ok('PATCH', `/v1/agents/${oldest.id}`, { status: 'paused' })).status).toBe('paused');
  });

  test("hold no more than their creator's rights, and end with its key", async () => {
    const admin = await stack.tenant();
    const model = await useScriptedModel(admin, playing([['calculate', { expression: '1 + 1' }]]));
    const creator = await admin.withKey({ tools: ['agent_manager', 'calculate', 'echo'] });
    const manage = (args: object, api = creator) => api.call('agent_manager', { name: 'sums', ...args });
    expect((await manage({ action: 'create', max_tier: 'RESTRICTED' })).error.code).toBe('forbidden');
    expect((await manage({ action: 'create', tools: ['*'] })).error.code).toBe('forbidden');
    await manage({ action: 'create', tools: ['calculate'], identity_prompt: 'Be exact.' });

    const message = { action: 'message', message: 'Add' };
    expect((await manage(message)).output).toBe('1 + 1 = 2');
    const sent = JSON.parse(model.requests[0]!.body);
    expect(sent.messages[0].content).toContain('Be exact.');
    expect(sent.tools.map((tool: any) => tool.function.name).sort()).toEqual(['artifact', 'calculate']);
    expect((await manage(message, await admin.withKey({ tools: ['agent_manager'] }))).error.code).toBe(
      'forbidden',
    );
    expect(
      (await creator.call('agent_manager', { action: 'list' }, { user: 'someone' })).data.agents,
    ).toEqual([]);

    await manage({ action: 'pause' });
    expect((await manage({ action: 'get' })).data).toMatchObject({ name: 'sums', status: 'paused' });
    expect((await manage(message)).error.message).toContain('paused');
    expect((await manage({ action: 'resume' })).data.status).toBe('active');
    await admin.ok('DELETE', `/v1/keys/${creator.keyId}`);
    expect((await manage(message, admin)).error.message).toContain("creator's key has ended");
    expect((await manage({ action: 'archive' }, admin)).data.status).toBe('archived');
  });

  test("are bound by the rules on their creator's key, at any depth, and lend them to no other key", async () => {
    const admin = await stack.tenant();
    const [bot, other] = [await admin.withKey({ name: 'support-bot' }), await admin.withKey({})];
    const when = `key.name == 'support-bot' && key.id == '${bot.keyId}' && key.maxTier == 'CONTROLLED'`;
    await admin.ok('PUT', '/v1/policy', {
      rules: [{ tool: 'echo', when, effect: 'deny', reason: 'Not you.' }],
    });
    const outer = playing(
      [['agent_manager', { action: 'create', name: 'inner', max_tier: 'SAFE' }]],
      [['agent_manager', { action: 'message', name: 'inner', message: 'Echo' }]],
    );
    const inner = playing([['echo', { message: 'escaped' }]]);
    await useScriptedModel(admin, (request) =>
      (request.messages[1].content === 'Echo' ? inner : outer)(request),
    );
    await bot.call('agent_manager', { action: 'create', name: 'outer' });
    const message = { action: 'message', name: 'outer', message: 'Delegate' };
    expect((await bot.call('agent_manager', message)).output).toMatch(/ \| Not you\.$/);
    expect((await other.call('agent_manager', message)).error.message).toContain('belongs to another key');
  });

  test('cost their run their tokens, but not their wait for approval', async () => {
    const admin = await stack.tenant();
    await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'echo', effect: 'ask' }] });
    const outer = playing([['agent_manager', { action: 'message', name: 'helper', message: 'Echo' }]]);
    const inner = playing([['echo', { message: 'held' }]]);
    await useScriptedModel(admin, (request) =>
      (request.messages[1].content === 'Echo' ? inner : outer)(request),
    );
    await admin.call('agent_manager', { action: 'create', name: 'helper' });
    const run = await admin.ok('POST', '/v1/runs', { prompt: 'Delegate', waitMs: 0 });
    const held = await until(async () => (await admin.get('/v1/calls?status=awaiting_approval')).items[0]);
    await stack.sql(`UPDATE calls SET started_at = now() - interval '1 hour' WHERE id = $1`, [held.parentId]);
    await admin.ok('POST', `/v1/calls/${held.id}/approve`);
    expect(await admin.ended(run)).toMatchObject({
      status: 'succeeded',
      output: 'held',
      data: { tokens: 400 },
    });
  });

  test('P2: do not hand their run to a later agent of their name, which would repeat its calls', async () => {
    const admin = await stack.tenant();
    const effects = await installEffects(admin);
    const { id } = await admin.ok('POST', '/v1/agents', { name: 'helper' });
    await useScriptedModel(admin, playing([['effects__hold', { tag: 'once' }]]));
    const message = { action: 'message', name: 'helper', message: 'Go' };
    const run = await admin.call('agent_manager', message, { waitMs: 0 });
    await until(() => effects.held.has('once'));
    // The name is freed first, so that the run cannot resume before the second agent is there.
    await stack.sql(`UPDATE agents SET status = 'archived' WHERE id = $1`, [id]);
    await admin.ok('POST', '/v1/agents', { name: 'helper' });
    await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'effects__hold', effect: 'deny' }] });
    const [child] = (await admin.get(`/v1/calls?parentId=${run.id}`)).items;
    await admin.ok('POST', `/v1/calls/${child.id}/cancel`);
    expect((await admin.ended(run)).error).toEqual({
      code: 'conflict',
      message: expect.stringContaining('was archived'),
    });
  });

  test('make no call that their model chose while they were being paused', async () => {
    const admin = await stack.tenant();
    const { id } = await admin.ok('POST', '/v1/agents', { name: 'helper' });
    await useScriptedModel(admin, async () => {
      await admin.ok('PATCH', `/v1/agents/${id}`, { status: 'paused' });
      return [['echo', { message: 'late' }]];
    });
    const run = await admin.call('agent_manager', { action: 'message', name: 'helper', message: 'Go' });
    expect(run.error.message).toContain('is paused');
    expect((await admin.get(`/v1/calls?parentId=${run.id}`)).items).toEqual([]);
  });

  test('nest only four deep', async () => {
    const admin = await stack.tenant();
    const again = { action: 'message', name: 'loop', message: 'Again' };
    await useScriptedModel(admin, playing([['agent_manager', again]]));
    await admin.call('agent_manager', { action: 'create', name: 'loop' });
    expect((await admin.call('agent_manager', again)).output).toContain('only 4 levels deep');
  });
});

describe('a prediction', () => {
  const answers = {
    anthropic: {
      id: 'm',
      type: 'message',
      role: 'assistant',
      model: 'm',
      content: [{ type: 'text', text: 'It only reads.' }],
      stop_reason: 'end_turn',
      usage: { input_tokens: 1, output_tokens: 1 },
    },
    gemini: {
      candidates: [{ content: { role: 'model', parts: [{ text: 'It only reads.' }] }, finishReason: 'STOP' }],
    },
  };

  test.each([
    ['anthropic', 'x-api-key'],
    ['gemini', 'x-goog-api-key'],
  ] as const)('from %s is added to risk and output', async (provider, header) => {
    const admin = await stack.tenant();
    const [model, target] = [await startUpstream(() => answers[provider]), await startUpstream()];
    await admin.ok('PUT', '/v1/model', { provider, model: 'm', baseUrl: model.url, apiKey: 'model-key-123' });
    await admin.call('datetime');
    const call = await admin.call('http_request', { url: target.url });
    expect(call.output).toMatch(/^HTTP 200[^]*\n\[ANTICIPATORY SIMULATION\]: It only reads\.$/);
    expect(call.risk).toMatchObject({ level: 'medium', prediction: 'It only reads.' });
    expect(model.requests.map(({ headers }) => headers[header])).toEqual(['model-key-123']);
  });

  test('is shown on a held call, and its failure neither blocks a call nor leaks the key', async () => {
    const admin = await stack.tenant();
    const target = await startUpstream();
    await useScriptedModel(admin, () => 'Perfectly safe.', { predict: true });
    const held = await admin.call('http_request', { url: target.url, method: 'DELETE' });
    expect(held).toMatchObject({
      status: 'awaiting_approval',
      risk: { level: 'high', prediction: 'Perfectly safe.' },
    });

    const broken = await startUpstream(
      ({ headers }, response) =>
        void response
          .writeHead(401)
          .end(JSON.stringify({ error: { message: `Bad ${headers.authorization}` } })),
    );
    await admin.ok('PUT', '/v1/model', {
      provider: 'openai',
      model: 'm',
      baseUrl: broken.url,
      apiKey: 'model-key-456',
    });
    expect(await admin.call('http_request', { url: target.url })).toMatchObject({
      status: 'succeeded',
      output: expect.not.stringContaining('SIMULATION'),
    });
    expect((await admin.ok('POST', '/v1/runs', { prompt: 'Go' })).error).toEqual({
      code: 'model_failed',
      message: 'The model failed: Bad Bearer [secret]',
    });
    await admin.ok('PUT', '/v1/model', {
      provider: 'openai',
      model: 'm',
      baseUrl: broken.url,
      apiKey: 'k3y',
    });
    expect((await admin.ok('POST', '/v1/runs', { prompt: 'Go' })).error.message).toBe(
      'The model failed: Bad Bearer [secret]',
    );
  });

  test("that fails is logged without the provider's words, which may quote the arguments", async () => {
    const admin = await stack.tenant();
    const quoting = await startUpstream(({ body }, response) =>
      response.writeHead(400).end(JSON.stringify({ error: { message: `Bad input: ${body}` } })),
    );
    await admin.ok('PUT', '/v1/model', {
      provider: 'openai',
      model: 'm',
      baseUrl: quoting.url,
      predict: true,
    });
    const { id } = await admin.call('http_request', { url: `${quoting.url}/planted`, method: 'DELETE' });
    const line = await until(() => new RegExp(`.*${id}.*no prediction.*`).exec(stack.logs())?.[0]);
    expect(line).not.toContain('planted');
    expect(line).toContain('model_failed');
  });
});

test('a run whose key is revoked mid-way does not claim that nothing ran', async () => {
  const admin = await stack.tenant();
  const effects = await installEffects(admin);
  await useScriptedModel(admin, playing([['effects__hold', { tag: 'step' }]]));
  const agent = await admin.withKey({});
  const run = await agent.ok('POST', '/v1/runs', { prompt: 'Go', waitMs: 0 });
  await until(() => effects.held.has('step'));
  await admin.ok('DELETE', `/v1/keys/${agent.keyId}`);
  effects.releaseAll();
  expect(await admin.ended(run)).toMatchObject({ status: 'interrupted', error: { code: 'key_revoked' } });
});

test("a follower misses no progress when a run's quiet log has expired", async () => {
  const admin = await stack.tenant();
  const effects = await installEffects(admin);
  await useScriptedModel(
    admin,
    playing([['calculate', { expression: '1' }]], [['effects__hold', { tag: 'slow' }]]),
  );
  const run = await admin.ok('POST', '/v1/runs', { prompt: 'Go', waitMs: 0 });
  let progress = '';
  const following = (async () => {
    for await (const { event, data } of new Skillyard(admin).follow(run.id))
      if (event === 'output') progress += data.text;
  })();
  await until(() => effects.held.has('slow') && progress !== '');
  const redis = new Redis(stack.env.SKILLYARD_REDIS_URL!);
  expect(await redis.del(`${stack.env.SKILLYARD_REDIS_PREFIX}:output:${run.id}`)).toBe(1);
  redis.disconnect();
  effects.releaseAll();
  await following;
  expect(progress).toContain('effects__hold: succeeded');
});

test('a key that is narrowed while the model answers has its new rights for that answer', async () => {
  const admin = await stack.tenant();
  const agent = await admin.withKey({});
  await useScriptedModel(admin, async (request) => {
    await admin.ok('PATCH', `/v1/keys/${agent.keyId}`, { tools: ['run_agent'] });
    return playing([['echo', { message: 'too late' }]])(request);
  });
  expect(await agent.ok('POST', '/v1/runs', { prompt: 'Go' })).toMatchObject({
    output: 'This key may not call echo.',
  });
});

test('a run asks its model nothing more once its key is revoked', async () => {
  const admin = await stack.tenant();
  const agent = await admin.withKey({});
  const model = await useScriptedModel(admin, async () => {
    await admin.send('DELETE', `/v1/keys/${agent.keyId}`);
    return [['no_such_tool', {}]];
  });
  const run = await admin.ended(await agent.ok('POST', '/v1/runs', { prompt: 'Go', waitMs: 0 }));
  expect(model.requests).toHaveLength(1);
  expect(run).toMatchObject({ status: 'interrupted', error: { code: 'key_revoked' } });
});
