import { z } from 'zod';
import { listOf, objectOf } from '#contracts';
import { messageAs, type Dialect } from './dialect.js';
import { geminiSchema } from './gemini-schema.js';
import { remembered } from './schemas.js';

const parametersOf = remembered(geminiSchema);

const functionCallSchema = z.object({
  id: z.string().optional(),
  name: z.string(),
  args: z.unknown().optional(),
});
const contentSchema = z.object({
  parts: z.array(
    z.object({ functionCall: functionCallSchema.nullish(), function_call: functionCallSchema.nullish() }),
  ),
});

export const gemini: Dialect = {
  describe({ name, description, inputSchema }) {
    const takesArguments = Object.keys(objectOf(inputSchema.properties)).length > 0;
    return { name, description, ...(takesArguments && { parameters: parametersOf(inputSchema) }) };
  },

  read(reply) {
    const content = objectOf(listOf(objectOf(reply).candidates)[0]).content ?? reply;
    const { parts } = messageAs('Gemini content', contentSchema, content);
    return {
      steps: [
        parts
          .flatMap((part) => part.functionCall ?? part.function_call ?? [])
          .map(({ id, name, args }) => ({ id, name, args })),
      ],
      messagesFor: (answers) => [
        {
          role: 'user',
          parts: answers.map(({ call: { id, name }, text, isError }) => ({
            functionResponse: { id, name, response: isError ? { error: text } : { output: text } },
          })),
        },
      ],
    };
  },
};
