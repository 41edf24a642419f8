import { z } from 'zod';
import { asArray, asObject } from '#shared/contracts';
import { refuseCutCall } from './truncated-reply.js';
import { parseMessage, type Answer, type Dialect, type ExportedTool, type ParsedReply } from './dialect.js';
import { captionImage, type Image } from './images.js';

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

const answerText = ({ text, isError }: Answer): string => (isError ? `Error: ${text}` : text);

const toDataUrl = ({ mediaType, base64 }: Image): string => `data:${mediaType};base64,${base64}`;

/** A tool message holds only text, so images follow in a user message. */
export function writeImageMessages(answers: Answer[]): unknown[] {
  const content = answers.flatMap(({ call, images }) =>
    images.flatMap((image) => [
      { type: 'text', text: captionImage(call.name, image) },
      { type: 'image_url', image_url: { url: toDataUrl(image) } },
    ]),
  );
  return content.length > 0 ? [{ role: 'user', content }] : [];
}

function writeOutput(answer: Answer): unknown {
  const images = answer.images.map((image) => ({ type: 'input_image', image_url: toDataUrl(image) }));
  return images.length > 0
    ? [{ type: 'input_text', text: answerText(answer) }, ...images]
    : answerText(answer);
}

function toFunction({ name, description, inputSchema }: ExportedTool): object {
  return { name, description, parameters: inputSchema };
}

function readChat(reply: unknown): ParsedReply {
  const choice = asObject(asArray(asObject(reply).choices)[0]);
  const message = parseMessage('a Chat Completions message', chatMessageSchema, choice.message ?? reply);
  const calls = (message.tool_calls ?? []).map(({ id, function: called }) => ({
    id,
    name: called?.name ?? '',
    args: called?.arguments,
  }));
  return {
    steps: [refuseCutCall(calls, choice.finish_reason)],
    // Many servers of this API refuse a request that holds an image.
    showsImages: false,
    messagesFor: (answers) => [
      ...answers.map((answer) => ({
        role: 'tool',
        tool_call_id: answer.call.id,
        content: answerText(answer),
      })),
      ...writeImageMessages(answers),
    ],
  };
}

function readResponse(reply: unknown): ParsedReply {
  const { output, status, incomplete_details: details } = asObject(reply);
  const items = parseMessage("a response's output", outputSchema, output ?? [reply].flat());
  const calls = items
    .filter(({ type }) => type === 'function_call')
    .map((item) => parseMessage('a function call', functionCallSchema, item))
    .map((call) => ({ id: call.call_id, name: call.name, args: call.arguments }));
  const last = items.at(-1);
  // A response that was steered stops between two items.
  const responseStatus = asObject(details).reason === 'steered' ? undefined : status;
  const reason = last?.status === 'incomplete' ? last.status : responseStatus;
  return {
    steps: [refuseCutCall(calls, last?.type === 'function_call' && reason)],
    showsImages: true,
    messagesFor: (answers) =>
      answers.map((answer) => ({
        type: 'function_call_output',
        call_id: answer.call.id,
        output: writeOutput(answer),
      })),
  };
}

export const openAiChat: Dialect = {
  describe: (tool) => ({ type: 'function', function: toFunction(tool) }),
  read: (reply) => (Array.isArray(asObject(reply).output ?? reply) ? readResponse(reply) : readChat(reply)),
};

export const openAiResponses: Dialect = {
  // Strict mode, the default there, would make every optional argument required.
  describe: (tool) => ({ type: 'function', ...toFunction(tool), strict: false }),
  read: readResponse,
};
