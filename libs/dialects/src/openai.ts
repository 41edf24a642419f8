import { z } from 'zod';
import { listOf, objectOf } from '#contracts';
import { messageAs, type Answer, type Dialect, type ExportedTool, type Reading } from './dialect.js';

const chatMessageSchema = z
  .object({
    role: z.literal('assistant').optional(),
    content: z.union([z.string(), z.array(z.object({ type: z.enum(['text', 'refusal']) }))]).nullish(),
    tool_calls: z
      .array(
        z.object({
          id: z.string(),
          function: z.object({ name: z.string(), arguments: z.unknown().optional() }).optional(),
        }),
      )
      .nullish(),
  })
  .refine((message) => Object.keys(message).length > 0, 'has neither content nor tool_calls');

const outputSchema = z.array(z.looseObject({ type: z.string() }));
const functionCallSchema = z.object({
  call_id: z.string(),
  name: z.string(),
  arguments: z.unknown().optional(),
});

const textOf = ({ text, isError }: Answer): string => (isError ? `Error: ${text}` : text);

function functionOf({ name, description, inputSchema }: ExportedTool): object {
  return { name, description, parameters: inputSchema };
}

function readChat(reply: unknown): Reading {
  const message = objectOf(listOf(objectOf(reply).choices)[0]).message ?? reply;
  const calls = messageAs('a Chat Completions message', chatMessageSchema, message).tool_calls ?? [];
  return {
    steps: [
      calls.map(({ id, function: called }) => ({ id, name: called?.name ?? '', args: called?.arguments })),
    ],
    messagesFor: (answers) =>
      answers.map((answer) => ({ role: 'tool', tool_call_id: answer.call.id, content: textOf(answer) })),
  };
}

function readResponse(reply: unknown): Reading {
  const calls = messageAs("a response's output", outputSchema, objectOf(reply).output ?? [reply].flat())
    .filter(({ type }) => type === 'function_call')
    .map((item) => messageAs('a function call', functionCallSchema, item));
  return {
    steps: [calls.map((call) => ({ id: call.call_id, name: call.name, args: call.arguments }))],
    messagesFor: (answers) =>
      answers.map((answer) => ({
        type: 'function_call_output',
        call_id: answer.call.id,
        output: textOf(answer),
      })),
  };
}

export const openAiChat: Dialect = {
  describe: (tool) => ({ type: 'function', function: functionOf(tool) }),
  read: (reply) => (Array.isArray(objectOf(reply).output ?? reply) ? readResponse(reply) : readChat(reply)),
};

export const openAiResponses: Dialect = {
  // Strict mode, the default there, would make every optional argument required.
  describe: (tool) => ({ type: 'function', ...functionOf(tool), strict: false }),
  read: readResponse,
};
