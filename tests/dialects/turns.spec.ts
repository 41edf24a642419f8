import Anthropic from '@anthropic-ai/sdk';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { beforeAll, expect, test } from '@jest/globals';
import { generateText, stepCountIs } from 'ai';
import OpenAI from 'openai';
import { Skillyard } from '#shared/sdk';
import { aiTools } from '../../libs/shared/sdk/src/ai.js';
import { addConnector, PIXEL, said, startMcpServer } from '../mcp/support.js';
import type { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';
import { startUpstream } from '../support/upstream.js';

const LONG = 'x'.repeat(69);
const effects: string[] = [];
const pair = Promise.withResolvers<boolean>();
let admin: Api;
let yard: Skillyard;

beforeAll(async () => {
  admin = await Stack.shared().tenant();
  yard = new Skillyard(await admin.withKey({}));
  const either = {
    type: 'object',
    anyOf: ['a', 'b'].map((key) => ({ properties: { [key]: { type: 'string' } }, required: [key] })),
  };
  const upstream = await startMcpServer([
    ...[`${LONG}a`, `${LONG}b`, '3d.render'].map((name) => ({ name })),
    { name: 'either', inputSchema: either },
    { name: 'broken', inputSchema: { type: 'object', properties: { a: { $ref: '#/$defs/gone' } } } },
    {
      name: 'anchored',
      inputSchema: {
        type: 'object',
        properties: { a: { $ref: '#node' } },
        $defs: { n: { $anchor: 'node' } },
      },
    },
    {
      name: 'odata',
      inputSchema: { type: 'object', properties: { $top: { type: 'integer' } } },
      run: (args) => said(JSON.stringify(args)),
    },
    {
      name: 'Note',
      async run({ text }) {
        // Neither of the pair can end unless both have started.
        if (text === 'left') await pair.promise;
        if (text === 'right') pair.resolve(true);
        effects.push(text);
        return said(text);
      },
    },
  ]);
  await addConnector(admin, 'up', upstream);
});

const toolsIn = (format: string) => yard.all<any>('/v1/tools', { format });
const turn = (format: string, message: unknown, idempotencyKey?: string) =>
  yard.request<any>('POST', '/v1/turns', { body: { format, message }, idempotencyKey });
const use = (name: string, input: object = {}) => ({ type: 'tool_use', id: name, name, input });

/** A model that gives these replies in order. */
async function scripted(...replies: object[]) {
  const server = await startUpstream(
    (_, response) => response.setHeader('connection', 'close') && replies.shift(),
  );
  return { baseURL: server.url, apiKey: 'unused', sent: (n: number) => JSON.parse(server.requests[n]!.body) };
}

const chatCall = (id: string, name: string, args: string) => ({
  id,
  type: 'function',
  function: { name, arguments: args },
});
const chatReply = (message: object) => ({
  choices: [
    {
      index: 0,
      finish_reason: 'tool_calls' in message ? 'tool_calls' : 'stop',
      message: { role: 'assistant', content: null, ...message },
    },
  ],
});
const SUM = '{"expression":"2 + 2"}';

test('the OpenAI client completes a chat, and bad calls do not stop the good one', async () => {
  const calls = [
    chatCall('1', 'calculate', '{"expr'),
    chatCall('2', 'calculate', SUM),
    chatCall('3', 'calculat', ''),
    chatCall('4', 'calculate', '[]'),
  ];
  const model = await scripted(chatReply({ tool_calls: calls }), chatReply({ content: 'Four.' }));
  const [openai, tools] = [new OpenAI(model), await toolsIn('openai')];
  const messages: any[] = [{ role: 'user', content: 'Add.' }];
  for (;;) {
    const { message } = (await openai.chat.completions.create({ model: 'm', messages, tools })).choices[0]!;
    const results = (await turn('openai', message)).messages;
    messages.push(message, ...results);
    if (results.length === 0) break;
  }
  expect(messages.at(-1).content).toBe('Four.');
  expect(model.sent(1).messages.slice(2)).toEqual(
    [
      /^Error: The arguments are not JSON/,
      /^2 \+ 2 = 4$/,
      /^Error: .*nearest are: calculate/,
      /^Error: .*JSON object/,
    ].map((text, n) => ({ role: 'tool', tool_call_id: `${n + 1}`, content: expect.stringMatching(text) })),
  );
});

test('the OpenAI client completes a response', async () => {
  const output = [
    { type: 'reasoning', summary: [] },
    { type: 'function_call', call_id: 'c', name: 'calculate', arguments: SUM },
  ];
  const model = await scripted(
    { id: 'r1', object: 'response', output },
    { id: 'r2', object: 'response', output: [] },
  );
  const [openai, tools] = [new OpenAI(model), await toolsIn('openai-responses')];
  const response = await openai.responses.create({ model: 'm', input: 'Add.', tools });
  await openai.responses.create({
    model: 'm',
    previous_response_id: response.id,
    input: (await turn('openai-responses', response)).messages,
    tools,
  });
  expect(model.sent(0).tools).toContainEqual(
    expect.objectContaining({ type: 'function', name: 'calculate', strict: false }),
  );
  expect(model.sent(1).input).toEqual([{ type: 'function_call_output', call_id: 'c', output: '2 + 2 = 4' }]);
});

test('the Anthropic client completes an exchange', async () => {
  const content = [{ type: 'text', text: 'Adding.' }, use('calculate', JSON.parse(SUM)), use('echo')];
  const model = await scripted(
    { role: 'assistant', content },
    { role: 'assistant', content: [{ type: 'text', text: 'Four.' }] },
  );
  const [anthropic, tools] = [new Anthropic(model), await toolsIn('anthropic')];
  const messages: any[] = [{ role: 'user', content: 'Add.' }];
  for (;;) {
    const reply = await anthropic.messages.create({ model: 'm', max_tokens: 100, messages, tools });
    const results = (await turn('anthropic', reply)).messages;
    messages.push({ role: 'assistant', content: reply.content }, ...results);
    if (results.length === 0) break;
  }
  expect(model.sent(1).messages[2]).toMatchObject({
    role: 'user',
    content: [
      { type: 'tool_result', tool_use_id: 'calculate', content: '2 + 2 = 4', is_error: false },
      { tool_use_id: 'echo', is_error: true },
    ],
  });
});

test('the AI SDK gets the catalog as tools', async () => {
  const model = await scripted(
    chatReply({ tool_calls: [chatCall('1', 'calculate', SUM), chatCall('2', 'echo', '{}')] }),
    chatReply({ content: 'Four.' }),
  );
  const provider = createOpenAICompatible({ name: 'scripted', ...model });
  const { text } = await generateText({
    model: provider('m'),
    prompt: 'Add.',
    tools: await aiTools(yard),
    stopWhen: stepCountIs(5),
  });
  expect(text).toBe('Four.');
  expect(model.sent(1).messages.slice(2)).toMatchObject([
    { content: '2 + 2 = 4' },
    { content: expect.stringContaining('message: is required') },
  ]);
});

test("Gemini's calls are answered under their own names", async () => {
  const parts = [
    { text: 'Hm.' },
    { functionCall: { id: 'a', name: 'echo', args: { message: 'hi' } } },
    { functionCall: { name: 'echo' } },
  ];
  expect((await turn('gemini', { candidates: [{ content: { role: 'model', parts } }] })).messages).toEqual([
    {
      role: 'user',
      parts: [
        { functionResponse: { id: 'a', name: 'echo', response: { output: 'hi' } } },
        { functionResponse: { name: 'echo', response: { error: expect.any(String) } } },
      ],
    },
  ]);
});

test('aliases of long and odd names are unique, and can be called', async () => {
  const tools = await toolsIn('anthropic');
  const aliases = [`${LONG}a`, `${LONG}b`, '3d.render'].map(
    (name) => tools.find(({ description }) => description === name).name,
  );
  for (const alias of aliases) expect(alias).toMatch(/^[a-z][\w-]{0,63}$/i);
  const [top] = Object.keys(tools.find(({ name }) => name === 'up__odata').input_schema.properties);
  expect(top).toMatch(/^\w+$/);
  const { calls } = await turn('anthropic', [
    ...aliases.map((alias) => use(alias)),
    use('up__odata', { [top!]: 3 }),
  ]);
  expect(calls.map(({ output }: any) => output)).toEqual([`${LONG}a`, `${LONG}b`, '3d.render', '{"$top":3}']);
  expect((await admin.call(aliases[2])).tool).toBe('up__3d.render');
});

test('arguments are checked against the original schema, and only a broken tool is refused', async () => {
  const { calls } = await turn('anthropic', [
    use('up__either'),
    use('up__either', { b: 'x' }),
    use('up__broken'),
    use('up__anchored'),
  ]);
  expect(calls.map(({ status, error }: any) => error?.code ?? status)).toEqual([
    'invalid_arguments',
    'succeeded',
    'tool_unavailable',
    'succeeded',
  ]);
});

test('WASP groups run at once, in the order written, and only once under one key', async () => {
  const note = (text: string) => `<skill>up__note(text="${text}")</skill>`;
  const message = `Noting. ${note('first')}<parallel>${note('left')}${note('right')}</parallel><skill>nope()</skill>${note('last')}`;
  const first = await turn('wasp', message, 'k');
  expect(first.text).toBe('Noting.');
  expect(first.messages[0].content).toMatch(
    /^\[skill:up__note] first\n.* left\n.* right\n\[skill:nope] ERROR: .*\n.* last$/,
  );
  expect(await turn('wasp', message, 'k')).toEqual(first);
  await expect(turn('wasp', message + note('more'), 'k')).rejects.toMatchObject({ status: 409 });
  expect(effects).toEqual(['first', 'right', 'left', 'last']);
  expect((await admin.get('/v1/tools?format=wasp')).prompt).toContain('\n- echo(message: string): Sends');
});

test("another provider's message, or too many calls, is refused whole", async () => {
  await expect(turn('openai', { role: 'assistant', content: [use('echo')] })).rejects.toMatchObject({
    status: 422,
  });
  await expect(
    turn('anthropic', { role: 'assistant', content: 'Hm.', tool_calls: [] }),
  ).rejects.toMatchObject({ status: 422 });
  await expect(turn('anthropic', Array(65).fill(use('echo')))).rejects.toMatchObject({ status: 413 });
});

test('P8: the call that a reply was cut in is refused, and those before it run', async () => {
  const content = [use('echo', { message: 'Whole' }), use('echo', { message: 'Ha' })];
  expect((await turn('anthropic', { stop_reason: 'max_tokens', content })).calls).toMatchObject([
    { status: 'succeeded', output: 'Whole' },
    { status: 'refused', error: { message: expect.stringContaining('cut short (max_tokens)') } },
  ]);
});

test('a failed call with an image is an error for the AI SDK', async () => {
  const owner = await Stack.shared().tenant();
  const content = [...said('Out of ink.').content, { type: 'image', mimeType: 'image/png', data: PIXEL }];
  await addConnector(
    owner,
    'studio',
    await startMcpServer([{ name: 'draw', run: () => ({ content, isError: true }) }]),
  );
  const tools: any = await aiTools(new Skillyard(owner), { query: 'draw' });
  await expect(tools.studio__draw.execute({}, {})).rejects.toThrow('Out of ink.');
});
