import { dynamicTool, jsonSchema, type JSONSchema7, type ToolResultPart, type ToolSet } from 'ai';
import type { Skillyard } from './skillyard.js';

export interface AiToolOptions {
  /** Hands over only the tools that match these words. */
  query?: string;
  user?: string;
  session?: string;
  /** How long a call may take before the model is told that it has no result yet (default two minutes). */
  waitMs?: number;
  /** False for a provider that takes no images in a tool's result. The model still gets their names. */
  images?: boolean;
}

interface Definition {
  name: string;
  description: string;
  input_schema: JSONSchema7;
}

type Block = { type: 'text'; text: string } | { type: 'image'; source: { media_type: string; data: string } };

/** What a tool gives: text, or text and images. */
export type AiToolOutput = string | { text: string; images: { mediaType: string; data: string }[] };

function readBlocks(blocks: Block[]): AiToolOutput {
  return {
    text: blocks.map((block) => (block.type === 'text' ? block.text : '')).join(''),
    images: blocks.flatMap((block) =>
      block.type === 'image' ? { mediaType: block.source.media_type, data: block.source.data } : [],
    ),
  };
}

function toModelOutput({ output }: { output: unknown }): ToolResultPart['output'] {
  const result = output as AiToolOutput;
  if (typeof result === 'string') return { type: 'text', value: result };
  const files = result.images.map(({ mediaType, data }) => ({
    type: 'file' as const,
    mediaType,
    data: { type: 'data' as const, data },
  }));
  const text = { type: 'text' as const, text: result.text };
  return { type: 'content', value: [text, ...files] };
}

/** The key's tools, for the AI SDK's `generateText` and `streamText`. */
export async function aiTools(
  client: Skillyard,
  { query, waitMs = 120_000, ...options }: AiToolOptions = {},
): Promise<ToolSet> {
  const run = async (name: string, input: unknown, signal?: AbortSignal): Promise<AiToolOutput> => {
    const body = {
      format: 'anthropic' as const,
      message: [{ type: 'tool_use', id: 'call', name, input }],
      waitMs,
      ...options,
    };
    const { calls, messages } = await client.post('/v1/turns', {
      body,
      idempotencyKey: crypto.randomUUID(),
      signal,
    });
    const [
      {
        content: [{ content, is_error }],
      },
    ] = messages as [{ content: [{ content: string | Block[]; is_error: boolean }] }];
    const output = typeof content === 'string' ? content : readBlocks(content);
    // A result with images never has `is_error`.
    if (!is_error && calls.every(({ status }) => status === 'succeeded')) return output;
    const text = typeof output === 'string' ? output : output.text;
    const { id } = calls.find((call) => call.status !== 'refused' && !call.finishedAt) ?? {};
    // The AI SDK hands a thrown error to the model as an error result.
    throw new Error(id ? `${text} To collect the result, use get_call_result with {"id":"${id}"}.` : text);
  };
  const definitions = await client.all<Definition>('/v1/tools', {
    format: 'anthropic',
    q: query,
    collect: 'true',
  });
  return Object.fromEntries(
    definitions.map(({ name, description, input_schema }) => [
      name,
      dynamicTool({
        description,
        inputSchema: jsonSchema(input_schema),
        execute: (input, { abortSignal }) => run(name, input, abortSignal),
        toModelOutput,
      }),
    ]),
  );
}
