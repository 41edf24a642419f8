import { z } from 'zod';
import { callSchema, MAX_WAIT_MS } from './calls.js';
import { declaredSecretSchema } from './catalog.js';
import { idSchema, jsonObjectSchema, labelSchema, pageSchema, timeSchema } from './common.js';
import { newKeySchema } from './identity.js';
import type { Binding } from './skills.js';
import { tierSchema } from './tiers.js';
import { withWarnings } from './warnings.js';
import { buildUrlSchema } from './urls.js';

export const providerSchema = z.enum([
  'openai',
  'openai-compatible',
  'openai-responses',
  'anthropic',
  'gemini',
]);

export const DEFAULT_BASE_URLS: Record<z.infer<typeof providerSchema>, string> = {
  openai: 'https://api.openai.com/v1',
  'openai-compatible': 'https://api.openai.com/v1',
  'openai-responses': 'https://api.openai.com/v1',
  anthropic: 'https://api.anthropic.com/v1',
  gemini: 'https://generativelanguage.googleapis.com/v1beta',
};

/** What Skillyard itself puts in a request, by each provider's name for it. */
const OWN_FIELDS = 'model messages input contents system systemInstruction instructions tools stream'.split(
  ' ',
);
const MAX_OPTIONS_CHARS = 8000;

const modelOptionsSchema = jsonObjectSchema
  .refine((options) => !OWN_FIELDS.some((field) => field in options), `must not set ${OWN_FIELDS.join(', ')}`)
  .refine(
    (options) => JSON.stringify(options).length <= MAX_OPTIONS_CHARS,
    `must be at most ${MAX_OPTIONS_CHARS} characters of JSON`,
  )
  .describe("Fields merged into every request, under the provider's own names. `null` removes a field.");

export const newModelSchema = z.strictObject({
  provider: providerSchema.describe(
    '`openai` and `openai-compatible` both mean any Chat Completions API, and `openai-responses` any Responses API.',
  ),
  model: labelSchema,
  baseUrl: buildUrlSchema({ protocol: /^https?$/, normalize: true })
    .max(2000)
    .optional()
    .describe("Default: the provider's own."),
  apiKey: z
    .string()
    .min(1)
    .max(4096)
    .optional()
    .describe('Kept in the vault. Leave it out to keep the stored one.'),
  predict: z.boolean().default(true).describe('Predict the consequences of RESTRICTED and PRIVILEGED calls.'),
  options: modelOptionsSchema.optional(),
});
export type NewModel = z.infer<typeof newModelSchema>;

export const modelSchema = z.object({
  provider: providerSchema,
  model: z.string(),
  baseUrl: z.string(),
  predict: z.boolean(),
  options: jsonObjectSchema.optional(),
  updatedAt: timeSchema.describe('Changes with every save, also of the key alone.'),
});
export type ModelInfo = z.infer<typeof modelSchema>;
export const modelWithWarningsSchema = withWarnings(modelSchema);

/** The secret that holds the model's key. No skill can declare this name, so none can use the key. */
export const MODEL_KEY_SECRET = '@model';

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
  waitMs: z.int().min(0).max(MAX_WAIT_MS).default(30_000),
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

export const agentSchema = z.object({
  id: idSchema,
  name: z.string(),
  description: z.string(),
  instructions: z.string(),
  status: z.enum(['active', 'paused', 'archived']),
  user: z.string().nullable(),
  keyId: idSchema.describe('Its own key, derived from its creator’s. Its calls are listed under it.'),
  maxTier: tierSchema,
  tools: z.array(z.string()).nullable(),
  createdAt: timeSchema,
  endedAt: timeSchema
    .nullable()
    .describe('When its key was revoked or expired. It then does nothing more, whatever its `status`.'),
});
export type AgentInfo = z.infer<typeof agentSchema>;

export const describeAgentState = ({ status, endedAt }: AgentInfo): AgentInfo['status'] | 'ended' =>
  endedAt && status !== 'archived' ? 'ended' : status;

export const agentWithWarningsSchema = withWarnings(agentSchema);

export const newAgentSchema = z.strictObject({
  name: labelSchema,
  description: z.string().max(2000).default('').describe('What it is for.'),
  instructions: z.string().max(20_000).default('').describe('Its standing instructions.'),
  ...newKeySchema.pick({ maxTier: true, tools: true }).shape,
  user: labelSchema.optional().describe('The end user that it belongs to.'),
});
export type NewAgent = z.infer<typeof newAgentSchema>;

export const agentPatchSchema = z.strictObject({ status: agentSchema.shape.status });
export const agentPageSchema = pageSchema(agentSchema);

const affixes = { prefix: z.string().optional(), suffix: z.string().optional() };

/** Where a step's argument comes from. With a prefix or suffix (even an empty one) the value becomes text. */
export const argumentSourceSchema = z.union([
  z.strictObject({ value: z.unknown() }).refine((source) => 'value' in source, 'needs value, param or step'),
  z.strictObject({ param: z.string(), ...affixes }),
  z.strictObject({ step: z.int().min(0), path: z.array(z.union([z.string(), z.int()])), ...affixes }),
]);
export type ArgumentSource = z.infer<typeof argumentSourceSchema>;

export const sequenceStepSchema = z.strictObject({
  tool: labelSchema,
  args: z.record(z.string(), argumentSourceSchema).default({}),
});
export type SequenceStep = z.infer<typeof sequenceStepSchema>;

/** A tool that is other tools called in order. */
export interface SequenceBinding extends Binding {
  runtime: 'sequence';
  steps: SequenceStep[];
}

export const draftSchema = z.object({
  id: idSchema,
  name: z.string(),
  origin: z.string().describe('What made it: `learned`, `generated`, `proposed` or `kept`.'),
  status: z.enum(['pending', 'approved', 'rejected']),
  description: z.string(),
  format: z.string(),
  version: z.string(),
  tools: z.array(
    z.object({ id: z.string(), description: z.string(), tier: tierSchema, inputSchema: jsonObjectSchema }),
  ),
  secrets: z.array(declaredSecretSchema),
  tcp: z.array(z.string()).optional().describe('The addresses that its code would open with a socket.'),
  evidence: jsonObjectSchema.describe('Why it is proposed, and how it was checked.'),
  baseDigest: z.string().nullable().describe('The version that it changes.'),
  lastError: z.string().nullable().describe('Why its last approval failed.'),
  createdBy: z.string(),
  createdAt: timeSchema,
});
export type DraftInfo = z.infer<typeof draftSchema>;
export const draftPageSchema = pageSchema(draftSchema);

export const draftDetailSchema = draftSchema.extend({
  files: z.record(z.string(), z.string()),
  steps: z
    .array(z.object({ tool: z.string(), tier: tierSchema.nullable().describe('Null if the tool is gone.') }))
    .describe('The tools that a pending sequence calls, in order.'),
  warnings: z.array(z.string()).describe('The steps that would fail as things are.'),
});
export type DraftDetail = z.infer<typeof draftDetailSchema>;
