import { dynamicTool, jsonSchema, type JSONSchema7, type ToolSet } from 'ai';
import type { Turn } from '#contracts';
import type { Skillyard } from './skillyard.js';

export interface AiToolOptions {
  /** Hands over only the tools that match these words. */
  query?: string;
  user?: string;
  session?: string;
  /** How long a call may take before the model is told that it has no result yet (default two minutes). */
  waitMs?: number;
}

interface Definition {
  name: string;
  description: string;
  input_schema: JSONSchema7;
}

/** The key's tools, for the AI SDK's `generateText` and `streamText`. */
export async function aiTools(
  client: Skillyard,
  { query, waitMs = 120_000, ...who }: AiToolOptions = {},
): Promise<ToolSet> {
  const run = async (name: string, input: unknown, signal?: AbortSignal): Promise<string> => {
    const body = {
      format: 'anthropic',
      message: [{ type: 'tool_use', id: 'call', name, input }],
      waitMs,
      ...who,
    };
    const { messages } = await client.request<Turn>('POST', '/v1/turns', {
      body,
      idempotencyKey: crypto.randomUUID(),
      signal,
    });
    const [{ content }] = messages as [{ content: [{ content: string; is_error: boolean }] }];
    // The AI SDK hands a thrown error to the model as an error result.
    if (content[0].is_error) throw new Error(content[0].content);
    return content[0].content;
  };
  const definitions = await client.all<Definition>('/v1/tools', { format: 'anthropic', q: query });
  return Object.fromEntries(
    definitions.map(({ name, description, input_schema }) => [
      name,
      dynamicTool({
        description,
        inputSchema: jsonSchema(input_schema),
        execute: (input, { abortSignal }) => run(name, input, abortSignal),
      }),
    ]),
  );
}
