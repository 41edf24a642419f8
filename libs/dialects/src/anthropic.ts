import { z } from 'zod';
import { objectOf } from '#contracts';
import { messageAs, type Dialect } from './dialect.js';

const blocksSchema = z.array(z.looseObject({ type: z.string() }));
const toolUseSchema = z.object({ id: z.string(), name: z.string(), input: z.unknown().optional() });

export const anthropic: Dialect = {
  describe: ({ name, description, inputSchema }) => ({ name, description, input_schema: inputSchema }),

  read(reply) {
    const { content = reply } = objectOf(reply);
    const isText = typeof content === 'string' && !objectOf(reply).tool_calls;
    const calls = messageAs('an Anthropic message', blocksSchema, isText ? [] : content)
      .filter(({ type }) => type === 'tool_use')
      .map((block) => messageAs('a tool_use block', toolUseSchema, block));
    return {
      steps: [calls.map(({ id, name, input }) => ({ id, name, args: input }))],
      messagesFor: (answers) => [
        {
          role: 'user',
          content: answers.map(({ call, text, isError }) => ({
            type: 'tool_result',
            tool_use_id: call.id,
            content: text,
            is_error: isError,
          })),
        },
      ],
    };
  },
};
