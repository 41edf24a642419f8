import { z } from 'zod';
import { jsonObjectSchema, labelSchema, timeSchema } from './common.js';
import { buildUrlSchema } from './urls.js';
import { withWarnings } from './warnings.js';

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
