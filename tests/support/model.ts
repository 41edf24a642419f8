import type { Api } from './api.js';
import { startUpstream } from './upstream.js';

/** Text to answer with, or the tool calls to make. */
type Said = string | [tool: string, args: unknown][];
export type Move = Said | { said: Said; finishReason: string };

/** Gives a tenant a scripted Chat Completions server as its model. `script` sees each request's body. */
export async function useScriptedModel(
  admin: Api,
  script: (request: any) => Move | Promise<Move>,
  settings: object = {},
) {
  let callCount = 0;
  const server = await startUpstream(async ({ body }) => {
    const given = await script(JSON.parse(body));
    const { said: move, finishReason = undefined } =
      typeof given === 'object' && 'said' in given ? given : { said: given };
    const calls =
      typeof move === 'string'
        ? undefined
        : move.map(([name, args]) => ({
            id: `c${callCount++}`,
            type: 'function',
            function: { name, arguments: JSON.stringify(args) },
          }));
    const message = { role: 'assistant', content: calls ? null : move, tool_calls: calls };
    return {
      id: 'r',
      model: 'scripted',
      choices: [{ index: 0, message, finish_reason: finishReason ?? (calls ? 'tool_calls' : 'stop') }],
      usage: { prompt_tokens: 90, completion_tokens: 10, total_tokens: 100 },
    };
  });
  await admin.ok('PUT', '/v1/model', {
    provider: 'openai',
    model: 'scripted',
    baseUrl: server.url,
    apiKey: 'model-key-123',
    predict: false,
    ...settings,
  });
  return server;
}

/** What the model has been told of its calls so far. */
export const toolResults = (request: any): string[] =>
  request.messages.filter(({ role }: any) => role === 'tool').map(({ content }: any) => content);
