import { z } from 'zod';
import { asArray, asObject } from '#shared/contracts';
import { refuseCutCall } from './truncated-reply.js';
import { parseMessage, type Answer, type Dialect } from './dialect.js';
import { geminiSchema } from './gemini-schema.js';
import { captionImage } from './images.js';
import { memoize } from './memoize.js';

export const geminiParameters = memoize(geminiSchema);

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

/** A reply that was blocked, or spent all its tokens on thinking, has no candidate, no content or no parts. */
function findContent(reply: unknown): unknown {
  const { candidates, promptFeedback, usageMetadata, role, ...rest } = asObject(reply);
  if (candidates ?? promptFeedback ?? usageMetadata)
    return { parts: asObject(asObject(asArray(candidates)[0]).content).parts ?? [] };
  return role === 'model' ? { parts: rest.parts ?? [] } : reply;
}

/** Only Gemini 3 takes images inside a function response, so they follow as content of their own. */
function writeContents(answers: Answer[]): unknown[] {
  const responses = answers.map(({ call: { id, name }, text, isError }) => ({
    functionResponse: { id, name, response: isError ? { error: text } : { output: text } },
  }));
  const pictures = answers.flatMap(({ call, images }) =>
    images.flatMap((image) => [
      { text: captionImage(call.name, image) },
      { inlineData: { mimeType: image.mediaType, data: image.base64 } },
    ]),
  );
  return [responses, pictures].filter((parts) => parts.length > 0).map((parts) => ({ role: 'user', parts }));
}

export const gemini: Dialect = {
  describe({ name, description, inputSchema }) {
    const takesArguments = Object.keys(asObject(inputSchema.properties)).length > 0;
    return { name, description, ...(takesArguments && { parameters: geminiParameters(inputSchema) }) };
  },

  read(reply) {
    const { parts } = parseMessage('Gemini content', contentSchema, findContent(reply));
    const callOfPart = parts.map((part) => part.functionCall ?? part.function_call);
    const calls = callOfPart.flatMap((call) => call ?? []).map(({ id, name, args }) => ({ id, name, args }));
    const candidate = asObject(asArray(asObject(reply).candidates)[0]);
    const reason = candidate.finishReason ?? candidate.finish_reason;
    return {
      steps: [refuseCutCall(calls, callOfPart.at(-1) && reason)],
      showsImages: true,
      messagesFor: writeContents,
    };
  },
};
