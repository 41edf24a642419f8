import { z } from 'zod';
import { callSchema, DEFAULT_WAIT_MS, MAX_WAIT_MS } from './calls.js';
import { idSchema, labelSchema } from './common.js';

/** An agent run is a call of this built-in, so whatever holds for calls holds for runs. */
export const RUN_TOOL = 'run_agent';

export const runArgumentsSchema = z.object({
  prompt: z.string().min(1).describe('What the agent should do.'),
  instructions: z.string().optional().describe('Added to its system prompt.'),
  tools: z
    .array(z.string())
    .optional()
    .describe("Globs of the tools to offer it. Default: all of the key's."),
  maxSteps: z.int().min(1).max(200).default(20).describe('Turns of the model.'),
  maxTokens: z.int().min(1).default(500_000).describe('Tokens in and out, over all turns.'),
  maxSeconds: z
    .number()
    .positive()
    .max(86_400)
    .default(600)
    .describe('Time in the model and in tools; waiting for approval is free.'),
});
export type RunArguments = z.infer<typeof runArgumentsSchema>;

export const runRequestSchema = z.strictObject({
  ...runArgumentsSchema.shape,
  user: labelSchema.optional(),
  session: labelSchema.optional(),
  waitMs: z.int().min(0).max(MAX_WAIT_MS).default(DEFAULT_WAIT_MS),
});
export type RunRequest = z.infer<typeof runRequestSchema>;

export const runSchema = callSchema.extend({
  steps: z.array(
    z.object({
      text: z.string().describe('What the model said.'),
      tokens: z.int(),
      calls: z.array(
        z.object({ id: idSchema.nullable(), tool: z.string(), args: z.unknown(), status: z.string() }),
      ),
    }),
  ),
});
export type Run = z.infer<typeof runSchema>;
