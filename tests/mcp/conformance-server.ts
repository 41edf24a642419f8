import { setTimeout as sleep } from 'node:timers/promises';
import { ResourceTemplate, type McpServer } from '@modelcontextprotocol/server';
import { InMemoryTaskStore, TasksExtension } from '@modelcontextprotocol/server/ext/tasks';
import { PIXEL, progress, said, startMcpServer, type Served } from './support.js';

const text = { type: 'string' };
const image = { type: 'image', mimeType: 'image/png', data: PIXEL };
const resource = {
  type: 'resource',
  resource: { uri: 'test://note', mimeType: 'text/plain', text: 'A note.' },
};

/** The suite calls these by name. Each is a connector, so every call takes the whole path. */
const PLAIN_TOOLS: Served[] = [
  { name: 'test_simple_text' },
  { name: 'test_image_content', run: () => ({ content: [image] }) },
  {
    name: 'test_audio_content',
    run: () => ({ content: [{ type: 'audio', mimeType: 'audio/wav', data: 'UklGRg==' }] }),
  },
  { name: 'test_embedded_resource', run: () => ({ content: [resource] }) },
  {
    name: 'test_multiple_content_types',
    run: () => ({ content: [...said('Three kinds.').content, image, resource] }),
  },
  { name: 'test_error_handling', run: () => ({ ...said('It failed.'), isError: true }) },
  { name: 'test_logging_tool' },
  { name: 'test_reconnection' },
  { name: 'greet', run: ({ name }) => said(`Hello, ${name}!`) },
  {
    name: 'test_tool_with_logging',
    async run(_, { mcpReq }) {
      for (const step of ['Began', 'Working', 'Ended']) await mcpReq.log('info', step);
      return said('Done.');
    },
  },
  {
    name: 'test_region',
    inputSchema: { type: 'object', properties: { region: { ...text, 'x-mcp-header': 'Region' } } },
  },
  {
    name: 'json_schema_2020_12_tool',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      $defs: { address: { $anchor: 'addressDef', type: 'object' } },
      properties: { address: { $ref: '#/$defs/address' }, phone: text, email: text },
      allOf: [{ anyOf: [{ required: ['phone'] }, { required: ['email'] }] }],
      if: { required: ['address'] },
      then: { required: ['phone'] },
      else: { required: ['email'] },
      additionalProperties: false,
    },
  },
  {
    name: 'test_tool_with_progress',
    async run(_, context) {
      for (const step of [0, 50, 100]) await progress(context, step).then(() => sleep(300));
      return said('Done.');
    },
  },
];

const form = (message: string, properties: object = { name: text }) => ({
  method: 'elicitation/create',
  params: { message, requestedSchema: { type: 'object', properties } },
});
const sampling = {
  method: 'sampling/createMessage',
  params: { messages: [{ role: 'user', content: { type: 'text', text: 'Say something.' } }], maxTokens: 50 },
};
const roots = { method: 'roots/list', params: {} };

/** Asks for each round's input in turn. */
const asking =
  (...rounds: Record<string, unknown>[]) =>
  (_: unknown, { mcpReq }: any) => {
    const asked = Number(mcpReq.requestState() ?? -1);
    const isAnswered = Object.keys(rounds[asked] ?? {}).every((name) => mcpReq.inputResponses?.[name]);
    const next = isAnswered ? asked + 1 : asked;
    return next < rounds.length
      ? { resultType: 'input_required', inputRequests: rounds[next], requestState: String(next) }
      : said(`state-ok: ${JSON.stringify(mcpReq.inputResponses)}`);
  };

const ASKING_TOOLS: Served[] = Object.entries({
  elicitation: asking({ user_name: form('Name?') }),
  sampling: asking({ capital_question: sampling }),
  list_roots: asking({ client_roots: roots }),
  request_state: asking({ confirm: form('Sure?') }),
  multiple_inputs: asking({ user_name: form('Name?'), greeting: sampling, client_roots: roots }),
  multi_round: asking({ step1: form('Name?') }, { step2: form('Colour?') }),
  tampered_state: asking({ confirm: form('Sure?') }),
  capabilities(args: unknown, context: any) {
    const declared = context.mcpReq.envelope['io.modelcontextprotocol/clientCapabilities'];
    return asking({
      ...(declared.sampling && { sampling }),
      ...(declared.elicitation && { form: form('Name?') }),
    })(args, context);
  },
}).map(([name, run]) => ({ name: `test_input_required_result_${name}`, run }));

const choices = [1, 2, 3].map((number) => ({ const: `value${number}`, title: `Choice ${number}` }));
const options = { ...text, enum: ['option1', 'option2', 'option3'] };
const OTHER_ASKING_TOOLS: Served[] = Object.entries({
  test_missing_capability: sampling,
  test_sampling: sampling,
  test_streaming_elicitation: form('Name?'),
  test_elicitation: form('Name?'),
  test_elicitation_sep1034_defaults: form('Defaults?', {
    name: { ...text, default: 'John Doe' },
    age: { type: 'integer', default: 30 },
    score: { type: 'number', default: 95.5 },
    status: { ...text, enum: ['active', 'inactive', 'pending'], default: 'active' },
    verified: { type: 'boolean', default: true },
  }),
  test_elicitation_sep1330_enums: form('Which?', {
    untitledSingle: options,
    titledSingle: { ...text, oneOf: choices },
    legacyEnum: { ...options, enumNames: ['One', 'Two', 'Three'] },
    untitledMulti: { type: 'array', items: options },
    titledMulti: { type: 'array', items: { anyOf: choices } },
  }),
}).map(([name, request]) => ({ name, run: asking({ request }) }));

const store = new InMemoryTaskStore();

/** Skillyard gives a call that ends within a quarter of a second as a plain result, so each task lasts longer. */
const asTask =
  (work: (task: any, args: any, context: any) => Promise<unknown>) => async (args: any, context: any) => {
    const created = await new TasksExtension(store).create(context, { pollIntervalMs: 250 });
    const task = store.handle(created.taskId);
    Promise.all([work(task, args, context), sleep(300)]).then(
      ([result]) => task.complete(result as any),
      ({ message }) => task.fail({ code: -32603, message }),
    );
    return created;
  };
const askingInTask = (requests: object) =>
  asTask(async (task) => said(JSON.stringify(await task.requireInput(requests))));

const TASK_TOOLS: Served[] = Object.entries({
  slow_compute: asTask(({ signal }, { seconds }) =>
    sleep(seconds > 10 ? 10_000 : 0, said('Done.'), { signal, ref: false }),
  ),
  failing_job: asTask(async () => ({ ...said('It failed.'), isError: true })),
  protocol_error_job: asTask(() => sleep(300).then(() => Promise.reject(new Error('It broke.')))),
  confirm_delete: askingInTask({ confirm: form('Sure?') }),
  multi_input: askingInTask({ first: form('Name?'), second: form('Colour?') }),
  test_tool_with_task: (args: unknown, context: any) =>
    context.mcpReq.inputResponses
      ? asTask(async () => said(JSON.stringify(context.mcpReq.inputResponses)))(args, context)
      : asking({ user_name: form('Name?') })(args, context),
}).map(([name, run]) => ({ name, run }));

const message = (content: object) => ({ messages: [{ role: 'user', content }] });
export const PROMPTS: Record<string, (args: any, context: any) => any> = {
  test_simple_prompt: () => message(said('Simple.').content[0]!),
  test_prompt_with_arguments: ({ arg1, arg2 }) => message(said(`${arg1} and ${arg2}`).content[0]!),
  test_prompt_with_embedded_resource: () => message(resource),
  test_prompt_with_image: () => message(image),
  test_input_required_result_prompt: (args, context) =>
    context.mcpReq.inputResponses
      ? message(said('Asked.').content[0]!)
      : asking({ user_context: form('Context?') })(args, context),
};

const ARGUMENTS: Record<string, string[]> = {
  test_prompt_with_arguments: ['arg1', 'arg2'],
  test_prompt_with_embedded_resource: ['resourceUri'],
};

function registerTheRest(mcp: McpServer) {
  const { server } = mcp;
  server.registerCapabilities({ prompts: {}, completions: {} });
  server.setRequestHandler('prompts/list', () => ({
    prompts: Object.keys(PROMPTS).map((name) => ({
      name,
      description: name,
      arguments: (ARGUMENTS[name] ?? []).map((argument) => ({ name: argument })),
    })),
  }));
  server.setRequestHandler('prompts/get', ({ params }, context) =>
    PROMPTS[params.name]!(params.arguments, context),
  );
  server.setRequestHandler('completion/complete', () => ({ completion: { values: ['one'] } }));
  const read =
    (content: object) =>
    ({ href }: URL) => ({ contents: [{ uri: href, text: href, ...content }] });
  mcp.registerResource(
    'text',
    'test://static-text',
    { description: 'Text.' },
    read({ mimeType: 'text/plain' }),
  );
  mcp.registerResource(
    'binary',
    'test://static-binary',
    { description: 'Bytes.' },
    read({ mimeType: 'image/png', text: undefined, blob: PIXEL }),
  );
  mcp.registerResource(
    'data',
    new ResourceTemplate('test://template/{id}/data', { list: undefined }),
    {},
    read({ mimeType: 'text/plain' }),
  );
}

/** The server whose tools, prompts and resources the conformance suite expects. */
export async function startConformanceServer(moreTools: Served[]) {
  const tools = [...PLAIN_TOOLS, ...ASKING_TOOLS, ...OTHER_ASKING_TOOLS, ...TASK_TOOLS, ...moreTools];
  const options = () => ({ capabilities: { logging: {} }, extensions: [new TasksExtension(store)] });
  return { tools, ...(await startMcpServer(tools, undefined, registerTheRest, options)) };
}
