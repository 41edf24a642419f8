import { expect, test } from '@jest/globals';
import { addConnector, PIXEL, startMcpServer } from '../mcp/support.js';
import type { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

const stack = Stack.shared();

type Reply = object | [status: number, body: object, headers?: object];

/** A new tenant whose model gives these replies in order. */
async function withModel(
  provider: string,
  replies: (Reply | ((admin: Api) => Promise<Reply>))[],
  settings = {},
) {
  const admin = await stack.tenant();
  const times: number[] = [];
  const server = await startUpstream(async (_, response) => {
    times.push(Date.now());
    const next = replies.shift();
    const reply = typeof next === 'function' ? await next(admin) : next;
    return Array.isArray(reply)
      ? response.writeHead(reply[0], reply[2]).end(JSON.stringify(reply[1]))
      : reply;
  });
  await admin.ok('PUT', '/v1/model', {
    provider,
    model: 'gpt-5.6',
    baseUrl: server.url,
    predict: false,
    ...settings,
  });
  return {
    admin,
    times,
    server,
    run: (body = {}) => admin.ok('POST', '/v1/runs', { prompt: 'Go', ...body }),
    sent: () => server.requests.map(({ body }) => JSON.parse(body)),
  };
}

const chat = (message: object) => ({ choices: [{ message, finish_reason: 'stop' }] });
const answer = chat({ content: 'Done.' });
const calling = (name: string, args = '{}') =>
  chat({ tool_calls: [{ id: 'c', function: { name, arguments: args } }] });
const gemini = (candidate: object) => ({ candidates: [{ finishReason: 'STOP', ...candidate }] });

test('a run works on the Responses API, with its reasoning handed back and its options in every request', async () => {
  const reasoning = { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'sealed' };
  const call = {
    type: 'function_call',
    call_id: 'c',
    name: 'calculate',
    arguments: '{"expression":"6*7"}',
  };
  const message = {
    type: 'message',
    id: 'm',
    role: 'assistant',
    content: [{ type: 'output_text', text: '42', annotations: [] }],
  };
  const usage = { input_tokens: 5, output_tokens: 5 };
  const { admin, server, run, sent } = await withModel('openai', [
    { output: [reasoning, call], usage },
    { output: [message], usage },
  ]);
  const options = { reasoning: { effort: 'low' } };
  const flags = ['--base-url', server.url, '--no-predict', '--options', JSON.stringify(options)];
  await runCli(['model', 'set', 'openai-responses', 'gpt-5.6', ...flags], {
    SKILLYARD_URL: stack.url,
    SKILLYARD_KEY: admin.key,
  });
  expect(await admin.get('/v1/model')).toMatchObject({ provider: 'openai-responses', options });

  expect(await run({ tools: ['calculate'] })).toMatchObject({
    status: 'succeeded',
    output: '42',
    data: { tokens: 20 },
  });
  expect(server.requests[0]!.url).toBe('/responses');
  for (const request of sent())
    expect(request).toMatchObject({ ...options, store: false, include: ['reasoning.encrypted_content'] });
  expect(sent()[0].tools[0]).toMatchObject({ name: 'calculate', strict: false });
  expect(sent()[1].input.slice(2)).toMatchObject([
    { type: 'reasoning', encrypted_content: 'sealed' },
    { type: 'function_call', call_id: 'c' },
    { type: 'function_call_output', call_id: 'c', output: '6*7 = 42' },
  ]);
  const replacing = { provider: 'openai', model: 'm', options: { messages: [] } };
  expect((await admin.send('PUT', '/v1/model', replacing)).status).toBe(422);
});

test.each<[string, string, Reply, object]>([
  ['a header', 'openai', [429, {}, { 'retry-after': '3' }], answer],
  [
    'the body',
    'gemini',
    [429, { error: { details: [{ '@type': 'google.rpc.RetryInfo', retryDelay: '3s' }] } }],
    gemini({ content: { parts: [{ text: 'Done.' }] } }),
  ],
])(
  'a run waits out a rate limit given in %s with no slot, and no budget spent',
  async (_, provider, limit, reply) => {
    const { admin, times, run } = await withModel(provider, [limit, reply]);
    const { id } = await run({ waitMs: 0, maxSteps: 1, maxSeconds: 2.9 });
    await until(
      async () =>
        (
          await stack.sql("SELECT FROM calls WHERE id = $1 AND status = 'running' AND lease_until IS NULL", [
            id,
          ])
        ).length,
    );
    expect(await admin.get(`/v1/runs/${id}?waitMs=30000`)).toMatchObject({
      status: 'succeeded',
      steps: [{ text: 'Done.' }],
    });
    expect(times[1]! - times[0]!).toBeGreaterThanOrEqual(3000);
  },
);

test('a run goes on after several refusals, can be cancelled while it waits, and does not wait for an empty account', async () => {
  const { admin, run, times } = await withModel('openai', [
    [429, {}],
    [529, {}],
    answer,
    [429, {}, { 'retry-after': '3600' }],
    ...Array(3).fill([
      429,
      { error: { message: 'Pay up.', code: 'insufficient_quota' } },
      { 'retry-after-ms': '1' },
    ]),
  ]);
  expect((await run()).status).toBe('succeeded');
  const { id } = await run({ waitMs: 0 });
  await until(() => times.length === 4);
  expect((await admin.ok('POST', `/v1/runs/${id}/cancel`)).status).toBe('cancelled');
  expect((await run()).error).toEqual({ code: 'model_failed', message: expect.stringContaining('Pay up.') });
});

test('the tools stay the same through a run, while the rights to them do not', async () => {
  const change = async (admin: Api) => {
    await admin.install({ 'SKILL.md': '---\nname: late\ndescription: Late\n---\nText' });
    await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'datetime', effect: 'deny' }] });
    return calling('calculate', '{"expression":"1"}');
  };
  const { run, sent } = await withModel('openai', [change, calling('datetime'), answer]);
  expect((await run()).steps[1].calls[0].status).toBe('refused');
  expect(sent().map(({ tools }) => tools)).toEqual(Array(3).fill(sent()[0].tools));
});

test('a model that takes no images is told their names', async () => {
  const refusal: Reply = [400, { error: { message: 'No images.' } }];
  const { admin, run, sent } = await withModel('openai', [
    calling('up__draw'),
    refusal,
    calling('up__draw'),
    answer,
  ]);
  const image = { type: 'image', mimeType: 'image/png', data: PIXEL };
  await addConnector(
    admin,
    'up',
    await startMcpServer([{ name: 'draw', run: () => ({ content: [image] }) }]),
  );
  expect((await run()).status).toBe('succeeded');
  expect(sent().map((request) => JSON.stringify(request).includes(PIXEL))).toEqual([
    false,
    true,
    false,
    false,
  ]);
  expect(sent()[3].messages.at(-1).content).toContain('content-1.png');
});

test.each<[object, string]>([
  [gemini({ content: { role: 'model', parts: [{ text: 'Done.' }] } }), 'succeeded'],
  [gemini({ finishReason: 'MISSING_THOUGHT_SIGNATURE' }), 'failed'],
  [gemini({ content: { role: 'model' }, finishReason: 'MAX_TOKENS' }), 'failed'],
  [gemini({ finishReason: 'SAFETY' }), 'failed'],
  [{ promptFeedback: { blockReason: 'SAFETY' } }, 'failed'],
])("Gemini's %j is a turn with no calls, and a run that has %s", async (message, status) => {
  const { admin, run } = await withModel('gemini', [message]);
  expect(await admin.ok('POST', '/v1/turns', { format: 'gemini', message })).toEqual({
    calls: [],
    messages: [],
  });
  const ended = await run();
  expect([ended.status, ended.error?.message ?? 'cut short']).toEqual([
    status,
    expect.stringContaining('cut short'),
  ]);
});

const half = {
  type: 'message',
  id: 'm',
  role: 'assistant',
  content: [{ type: 'output_text', text: 'Half', annotations: [] }],
};

test.each<[string, string, object]>([
  ['(incomplete)', 'openai-responses', { status: 'incomplete', incomplete_details: null, output: [half] }],
  [
    '(max_messages)',
    'openai-responses',
    { status: 'incomplete', incomplete_details: { reason: 'max_messages' }, output: [half] },
  ],
  ['(queued)', 'openai-responses', { status: 'queued', output: [] }],
  ['(NEW_REASON)', 'gemini', gemini({ content: { parts: [{ text: 'Half' }] }, finishReason: 'NEW_REASON' })],
  [
    'sent none',
    'openai',
    { choices: [{ message: { content: 'Let me look.' }, finish_reason: 'tool_calls' }] },
  ],
  ['was empty', 'openai', chat({ content: ' ' })],
  ['was empty', 'gemini', gemini({ content: { role: 'model' } })],
])('P8: a run fails on an unfinished or empty reply, and says %s', async (cause, provider, reply) => {
  const { run } = await withModel(provider, [reply]);
  expect((await run()).error).toEqual({ code: 'model_failed', message: expect.stringContaining(cause) });
});

test('P8: an empty answer ends a run with a warning, but only after a call that succeeded', async () => {
  const empty = chat({ content: '' });
  const { run } = await withModel('openai', [calling('datetime'), empty, calling('nothing'), empty]);
  expect(await run()).toMatchObject({
    status: 'succeeded',
    data: { warnings: [expect.stringContaining('no answer')] },
  });
  expect((await run()).error.code).toBe('model_failed');
});

test('P8: maxTokens holds when the provider reports no usage', async () => {
  const { run, times } = await withModel('openai', [calling('datetime'), answer]);
  expect((await run({ maxTokens: 50 })).error.message).toContain('50 tokens');
  expect(times).toHaveLength(1);
});

test('P8: a call with a number that would be rounded is refused, and the model can correct it', async () => {
  const id = '1234567890123456789';
  const replies = [calling('echo', `{"message":${id}}`), calling('echo', `{"message":"${id}"}`), answer];
  const { run, sent } = await withModel('openai', replies);
  expect((await run()).steps).toMatchObject([
    { calls: [{ status: 'refused' }] },
    { calls: [{ status: 'succeeded' }] },
    {},
  ]);
  expect(sent()[1].messages.at(-1).content).toContain(`${id} is too large to be exact as a number`);
});

test("P4: removing the model records its key's deletion", async () => {
  const { admin } = await withModel('openai', [], { apiKey: 'model-key-123' });
  await admin.ok('DELETE', '/v1/model');
  expect((await admin.get('/v1/secrets')).items).toEqual([]);
  const { items } = await until(async () => {
    const page = await admin.get('/v1/audit?action=secret.deleted');
    return page.items.length > 0 && page;
  });
  expect(items).toMatchObject([{ action: 'secret.deleted', details: { name: '@model', user: null } }]);
});

test('P6: a key that cannot go in a header is warned of, and a run names the cause', async () => {
  const { admin, server, run } = await withModel('gemini', [
    gemini({ content: { parts: [{ text: 'Done.' }] } }),
  ]);
  const setKey = (provider: string, apiKey: string) =>
    admin.ok('PUT', '/v1/model', { provider, model: 'm', baseUrl: server.url, predict: false, apiKey });
  for (const [provider, apiKey, cause] of [
    ['anthropic', 'first’second', 'a character outside Latin-1'],
    ['gemini', 'first\nsecond', 'a line break'],
    ['openai', '\nsecond', 'a line break'],
  ]) {
    const refusal = `The secret @model cannot be sent in a header, since it holds ${cause}.`;
    const { warnings } = await setKey(provider!, apiKey!);
    expect((await run()).error).toEqual({ code: 'model_failed', message: `The model failed: ${refusal}` });
    expect(warnings).toEqual([refusal]);
  }
  expect((await setKey('gemini', '\nsecond\r\n')).warnings).toEqual([]);
  expect((await run()).status).toBe('succeeded');
});
