import { z } from 'zod';
import { jsonObjectSchema } from '#shared/contracts';
import { lenientObject, nameSchema, numberSchema, versionSchema } from '../reading/documents.js';

const caseInsensitiveEnum = <const Word extends string>(...words: [Word, ...Word[]]): z.ZodType<Word> =>
  z.string().trim().toLowerCase().pipe(z.enum(words));
const texts = z.array(z.string()).default([]);
const duration = numberSchema.pipe(z.number().positive()).optional().catch(undefined);

const timeouts = {
  timeout_seconds: duration,
  timeout: duration,
  timeout_s: duration,
  manual_timeout_s: duration,
  timeout_ms: duration,
};

const paramSchema = lenientObject({
  name: z.string().min(1),
  type: z.string().trim().toLowerCase().default('string'),
  required: z.boolean().default(true),
  description: z.string().optional(),
  default: z.unknown().optional(),
  enum: z.array(z.unknown()).default([]),
  items: jsonObjectSchema.optional(),
});
export type Param = z.infer<typeof paramSchema>;

const endpointSchema = lenientObject({
  id: nameSchema,
  description: z.string().default(''),
  method: z.string().trim().toUpperCase().default('GET'),
  url: z.string().trim().default(''),
  params: z.array(paramSchema).default([]),
  returns_description: z.string().optional(),
  safety_tier: caseInsensitiveEnum('safe', 'confirm', 'deny').optional(),
  read_only_hint: z.boolean().default(false),
  requires_user_approval: z.boolean().default(false),
  ...timeouts,
});
export type Endpoint = z.infer<typeof endpointSchema>;

export const manifestSchema = lenientObject({
  skill_id: nameSchema.optional(),
  description: z.string(),
  version: versionSchema.default('1.0.0'),
  brand: lenientObject({
    name: z.string().optional(),
    icon: z.string().optional(),
    color: z.string().optional(),
    primary_color: z.string().optional(),
  }).optional(),
  trigger_phrases: texts,
  categories: texts,
  permissions: texts,
  auth: lenientObject({
    type: caseInsensitiveEnum('none', 'api_key', 'bearer', 'oauth2').default('none'),
    api_key_header: z
      .string()
      .regex(/^[\w.-]*$/, 'must be the name of a header or query parameter')
      .optional(),
    authorize_url: z.string().optional(),
    token_url: z.string().optional(),
    scopes: texts,
  }).default({ type: 'none', scopes: [] }),
  endpoints: z.array(endpointSchema).min(1),
  flows: z
    .array(
      lenientObject({
        id: nameSchema,
        description: z.string().default(''),
        steps: z
          .array(
            lenientObject({
              endpoint_id: z.string(),
              params: z.unknown().optional(),
              condition: z.unknown().optional(),
              then_endpoint_id: z.unknown().optional(),
            }),
          )
          .default([]),
      }),
    )
    .default([]),
  crons: z
    .array(
      lenientObject({
        id: z.string(),
        schedule: z.string(),
        flow_id: z.string().optional(),
        endpoint_id: z.string().optional(),
      }),
    )
    .default([]),
  triggers: z.array(z.unknown()).default([]),
  max_calls_per_hour: numberSchema.pipe(z.int()).optional(),
  runtime: z.string().toLowerCase().optional(),
  wasm_path: z.string().optional(),
  ...timeouts,
});
export type Manifest = z.infer<typeof manifestSchema>;
