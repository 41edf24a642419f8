import { z } from 'zod';
import { testReportSchema } from './catalog.js';
import { newSecretSchema } from './secrets.js';

// The shapes of FERAL's skill routes, which is why they are not in camelCase.

export const feralSkillSchema = z.object({
  skill_id: z.string(),
  name: z.string(),
  description: z.string(),
  version: z.string(),
  categories: z.array(z.string()),
  trigger_phrases: z.array(z.string()),
  endpoint_count: z.int(),
  endpoints: z.array(
    z.object({ id: z.string(), method: z.string(), description: z.string(), read_only: z.boolean() }),
  ),
});
export type FeralSkill = z.infer<typeof feralSkillSchema>;

export const feralSkillListSchema = z.array(feralSkillSchema);

export const feralReloadSchema = z.object({
  ok: z.literal(true),
  skill_id: z.string().optional(),
  broken: z.array(z.object({ path: z.string(), error: z.string() })).optional(),
});
export type FeralReload = z.infer<typeof feralReloadSchema>;

export const newFeralKeySchema = z.object({ key: newSecretSchema.shape.value });
export type NewFeralKey = z.infer<typeof newFeralKeySchema>;

export const feralKeyStateSchema = z.looseObject({
  ok: z.literal(true),
  skill_id: z.string(),
  has_key: z.boolean(),
});
export type FeralKeyState = z.infer<typeof feralKeyStateSchema>;

export const feralKeyListSchema = z.object({
  ok: z.literal(true),
  needs_key: z.array(
    z.object({ skill_id: z.string(), name: z.string(), auth_type: z.string(), has_key: z.boolean() }),
  ),
  configured: z.array(z.string()),
});
export type FeralKeyList = z.infer<typeof feralKeyListSchema>;

export const generationRequestSchema = z
  .object({
    capability: z.string().max(10_000).nullish().describe('What the skill should do.'),
    service: z.string().max(2000).nullish().describe('The service that it should use.'),
  })
  .default({});
export type GenerationRequest = z.infer<typeof generationRequestSchema>;

export const feralManifestSchema = z.looseObject({ skill_id: z.string(), draft_id: z.string() });

export const generatedDraftSchema = z.object({
  ok: z.literal(true),
  manifest: feralManifestSchema.extend({ evidence: z.looseObject({ tests: testReportSchema }) }),
  needs_approval: z.literal(true),
});

export const pendingDraftsSchema = z.object({ pending: z.array(feralManifestSchema) });

export const draftChoiceSchema = z.object({
  skill_id: z.unknown().optional().describe("The draft's name, or its id."),
});
export type DraftChoice = z.infer<typeof draftChoiceSchema>;

export const draftDecisionSchema = z.object({
  ok: z.literal(true),
  skill_id: z.string(),
  registered: z.literal(true).optional(),
  rejected: z.literal(true).optional(),
  warnings: z
    .array(z.string())
    .optional()
    .describe("The install's warnings, if any, such as steps that will fail as things are."),
});
export type DraftDecision = z.infer<typeof draftDecisionSchema>;
