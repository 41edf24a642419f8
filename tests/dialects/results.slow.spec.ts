import { createAnthropic } from '@ai-sdk/anthropic';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { generateText, stepCountIs } from 'ai';
import { Skillyard } from '#shared/sdk';
import { aiTools } from '../../libs/shared/sdk/src/ai.js';
import { addConnector, modernClient, PIXEL, said, startMcpServer, v1Client } from '../mcp/support.js';
import type { Api } from '../support/api.js';
import { useScriptedModel } from '../support/model.js';
import { Stack } from '../support/stack.js';
import { startUpstream } from '../support/upstream.js';

const PHOTO = Buffer.concat([Buffer.from(PIXEL, 'base64'), Buffer.alloc(9000, 'photo')]).toString('base64');
const photo = { type: 'image', mimeType: 'image/png', data: PHOTO };
const rows = (count: number) =>
  Array.from({ length: count }, (_, n) => ({ id: `row-${n}`, pad: 'x'.repeat(80) }));
let admin: Api;
let site: string;
let runModel: Awaited<ReturnType<typeof useScriptedModel>>;

beforeAll(async () => {
  admin = await Stack.shared().tenant();
  const outputSchema = {
    type: 'object',
    required: ['rows'],
    additionalProperties: false,
    properties: { rows: {} },
  };
  const found = (structuredContent: object) => () => ({ ...said('Found some.'), structuredContent });
  const server = await startMcpServer([
    { name: 'data', run: found({ project: 'apollo' }) },
    { name: 'long_data', run: found({ rows: rows(500) }) },
    { name: 'huge_data', run: found({ rows: rows(15_000) }), outputSchema },
    { name: 'photo', run: () => ({ content: [photo], structuredContent: { content: [photo] } }) },
    { name: 'guarded' },
  ]);
  await addConnector(admin, 'up', server);
  const web = await startUpstream(({ url }, response) => {
    if (url === '/page')
      return response.setHeader('content-type', 'text/html').end('<p>The words of the page.</p>');
    if (url === '/job') return response.writeHead(202, { location: '/jobs/7' }).end();
    response.setHeaders(
      new Map([
        ['link', '</list?page=2>; rel=next'],
        ['x-total-count', '41'],
        ['server', 'hidden'],
      ]),
    );
    return { items: [] };
  });
  site = web.url;
  const endpoints = ['list', 'job'].map((id) => ({ id, url: `${site}/${id}` }));
  await admin.install({ 'manifest.json': { skill_id: 'api', description: 'An API', endpoints } });
  await admin.install({ 'SKILL.md': '---\nname: guide\ndescription: Guides\n---\nMind the gap.' });
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'up__guarded', effect: 'ask' }] });
  runModel = await useScriptedModel(admin, ({ messages }) =>
    messages.length > 2 ? 'Done.' : [JSON.parse(messages[1].content)],
  );
});

/** Makes one call, and gives all that is sent on to the model. */
type Dialect = (name: string, args: any) => Promise<unknown>;

const inTurn =
  (format: string, write: (name: string, args: any) => unknown, options = {}): Dialect =>
  async (name, args) =>
    (await admin.ok('POST', '/v1/turns', { format, message: write(name, args), ...options })).messages;

const overMcp =
  (connect: typeof v1Client | typeof modernClient): Dialect =>
  async (name, args) => {
    const client = await connect(admin);
    await client.listTools();
    const { content, structuredContent, isError }: any = await client.callTool({ name, arguments: args });
    expect(isError).toBe(false);
    // A server's own copy of an image is relayed as it is.
    return { content, structuredContent: name === 'up__photo' ? null : structuredContent };
  };

async function throughAiSdk(name: string, input: unknown) {
  const model = await startUpstream(() => ({
    type: 'message',
    content: [{ type: 'tool_use', id: 'c', name, input }],
    stop_reason: 'tool_use',
    usage: { input_tokens: 1, output_tokens: 1 },
  }));
  const tools = await aiTools(new Skillyard(admin), {
    query: 'up api guide fetch_url python_exec',
    waitMs: 30_000,
  });
  const firstOnly = ({ stepNumber }: any) => (stepNumber > 0 ? { activeTools: [] } : {});
  const provider = createAnthropic({ baseURL: model.url, apiKey: 'unused' });
  await generateText({
    model: provider('m'),
    prompt: 'Go',
    tools,
    maxOutputTokens: 9,
    prepareStep: firstOnly,
    stopWhen: stepCountIs(2),
  });
  model.close();
  return JSON.parse(model.requests[1]!.body).messages[2];
}

const DIALECTS: Record<string, Dialect> = {
  'MCP 1.x': overMcp(v1Client),
  'MCP 2.x': overMcp(modernClient),
  openai: inTurn(
    'openai',
    (name, args) => ({ tool_calls: [{ id: 'c', function: { name, arguments: JSON.stringify(args) } }] }),
    { images: true },
  ),
  responses: inTurn('openai-responses', (name, args) => [
    { type: 'function_call', call_id: 'c', name, arguments: JSON.stringify(args) },
  ]),
  anthropic: inTurn('anthropic', (name, input) => [{ type: 'tool_use', id: 'c', name, input }]),
  gemini: inTurn('gemini', (name, args) => ({ parts: [{ functionCall: { name, args } }] })),
  wasp: inTurn(
    'wasp',
    (name, args) =>
      `<skill>${name}(${Object.entries(args).map(([key, value]) => `${key}="""${value}"""`)})</skill>`,
    { images: true },
  ),
  'the AI SDK': throughAiSdk,
  async 'an agent run'(name, args) {
    const run = await admin.ok('POST', '/v1/runs', { prompt: JSON.stringify([name, args]), tools: [name] });
    expect(run.status).toBe('succeeded');
    return JSON.parse(runModel.requests.at(-1)!.body).messages.slice(3);
  },
};

const python = (code: string) => ({ code: `import base64, os\nos.makedirs('out', exist_ok=True)\n${code}` });
const ID = /[\da-f]{8}-[\da-f-]{27}/.source;

/** `then` is what the model must be able to do next with the artifact that it is told of, and what that gives. */
const KINDS: [kind: string, tool: string, args: () => object, seen: string[], then?: [object, string]][] = [
  ["a page's text", 'fetch_url', () => ({ url: `${site}/page` }), ['The words of the page.']],
  ["a skill's instructions", 'guide__read', () => ({}), ['Mind the gap.']],
  ['data beside a sentence', 'up__data', () => ({}), ['Found some.', 'apollo']],
  [
    'long data',
    'up__long_data',
    () => ({}),
    ['Found some.', 'row-0'],
    [{ select: 'rows[-1].id' }, 'row-499'],
  ],
  ['1.5 MiB of data', 'up__huge_data', () => ({}), ['Found some.'], [{ select: 'rows[-1].id' }, 'row-14999']],
  [
    'long text',
    'python_exec',
    () => ({ code: "print('a' * 8000 + 'the end')" }),
    ['8000'],
    [{ offset: 8000 }, 'the end'],
  ],
  ["a server's image", 'up__photo', () => ({}), [PHOTO]],
  [
    'a saved image',
    'python_exec',
    () => python(`open('out/z.png', 'wb').write(base64.b64decode('${PIXEL}'))`),
    ['z.png', PIXEL],
  ],
  ['a file', 'python_exec', () => python("open('out/t.csv', 'w').write('a,b')"), ['t.csv'], [{}, 'a,b']],
  ['paging headers', 'api__list', () => ({}), ['</list?page=2>; rel=next', 'x-total-count: 41']],
  ["a 202's Location", 'api__job', () => ({}), ['202', '/jobs/7']],
];

describe.each(Object.entries(DIALECTS))('in %s', (_, ask) => {
  test.each(KINDS.map(([kind, ...rest]) => [kind, rest] as const))(
    '%s reaches the model',
    async (_, [tool, args, seen, then]) => {
      const shown = JSON.stringify(await ask(tool, args()));
      for (const part of seen) expect(shown).toContain(part);
      expect(shown.replace(PHOTO, '')).not.toContain(PHOTO.slice(200, 300));
      expect(shown).not.toMatch(/hidden|"is_error":true|Error: /);
      if (!then) return;
      const [, id] = new RegExp(`artifact.{1,30}?(${ID})`).exec(shown)!;
      expect(JSON.stringify(await ask('artifact', { id, ...then[0] }))).toContain(then[1]);
    },
  );
});

test('structured content keeps its fields, and holds the text too for clients that show nothing else', async () => {
  const client = await modernClient(admin);
  const structured = async (name: string, args = {}) =>
    (await client.callTool({ name, arguments: args })).structuredContent;
  expect(await structured('guide__read')).toEqual({ path: 'SKILL.md', files: [], text: 'Mind the gap.' });
  expect(await structured('api__list')).toEqual({ items: [], text: expect.stringContaining('rel=next') });
  expect(await structured('echo', { message: 'once' })).toEqual({ message: 'once' });
  expect(await structured('up__data')).toEqual({ project: 'apollo' });
});

test('a file that only claims to be an image is named, and Chat Completions gets images only if it asks', async () => {
  const fake = python("open('out/z.png', 'w').write('text')");
  expect(await DIALECTS.anthropic!('python_exec', fake)).toMatchObject([
    { content: [{ content: expect.stringContaining('z.png') }] },
  ]);
  const message = { tool_calls: [{ id: 'c', function: { name: 'up__photo' } }] };
  expect((await admin.ok('POST', '/v1/turns', { format: 'openai', message })).messages).toHaveLength(1);
});

test('a model on the AI SDK collects a held call', async () => {
  const tools: any = await aiTools(new Skillyard(await admin.withKey({})), { query: 'guarded' });
  const held = await tools.up__guarded.execute({}, {}).catch(String);
  const { id } = JSON.parse(/get_call_result with (\{.*\})/.exec(held)![1]!);
  await admin.ok('POST', `/v1/calls/${id}/approve`, {});
  expect(await tools.get_call_result.execute({ id }, {})).toBe('guarded');

  const strangers: any = await aiTools(new Skillyard(await admin.withKey({})), { query: 'guarded' });
  await expect(strangers.get_call_result.execute({ id }, {})).rejects.toThrow('no such call');
});
