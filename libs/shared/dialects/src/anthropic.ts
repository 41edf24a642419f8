import { z } from 'zod';
import { asObject } from '#shared/contracts';
import { refuseCutCall } from './truncated-reply.js';
import { parseMessage, type Answer, type Dialect } from './dialect.js';

const blocksSchema = z.array(z.looseObject({ type: z.string() }));
const toolUseSchema = z.object({ id: z.string(), name: z.string(), input: z.unknown().optional() });

function writeContent({ text, isError, images }: Answer): unknown {
  if (images.length === 0) return text;
  return [
    { type: 'text', text: isError ? `Error: ${text}` : text },
    ...images.map(({ mediaType, base64 }) => ({
      type: 'image',
      source: { type: 'base64', media_type: mediaType, data: base64 },
    })),
  ];
}

export const anthropic: Dialect = {
  describe: ({ name, description, inputSchema }) => ({ name, description, input_schema: inputSchema }),

  read(reply) {
    const { content = reply, stop_reason: reason } = asObject(reply);
    const isText = typeof content === 'string' && !asObject(reply).tool_calls;
    const blocks = parseMessage('an Anthropic message', blocksSchema, isText ? [] : content);
    const calls = blocks
      .filter(({ type }) => type === 'tool_use')
      .map((block) => parseMessage('a tool_use block', toolUseSchema, block))
      .map(({ id, name, input }) => ({ id, name, args: input }));
    return {
      steps: [refuseCutCall(calls, blocks.at(-1)?.type === 'tool_use' && reason)],
      showsImages: true,
      messagesFor: (answers) => [
        {
          role: 'user',
          content: answers.map((answer) => ({
            type: 'tool_result',
            tool_use_id: answer.call.id,
            content: writeContent(answer),
            // Anthropic refuses an error result that holds anything but text.
            is_error: answer.isError && answer.images.length === 0,
          })),
        },
      ],
    };
  },
};
