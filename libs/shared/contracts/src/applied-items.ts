import { z } from 'zod';
import { digestSchema } from './catalog.js';
import { idSchema, labelSchema, pageSchema, timeSchema } from './common.js';

export const newAppliedItemSchema = z.strictObject({
  kind: z.enum(['key', 'secret', 'skill', 'webhook', 'model', 'sso']),
  name: labelSchema,
  user: labelSchema.optional().describe("Of one user's secret."),
  id: idSchema.optional().describe('Of a key or webhook, once it is complete.'),
});
export type NewAppliedItem = z.infer<typeof newAppliedItemSchema>;

export const appliedItemSchema = z.object({
  ...newAppliedItemSchema.shape,
  createdBy: z.string(),
  createdAt: timeSchema,
});
export type AppliedItem = z.infer<typeof appliedItemSchema>;
export const appliedItemPageSchema = pageSchema(appliedItemSchema);

const digest = digestSchema.describe('The SHA-256 of the value as JSON, with its keys sorted.');

export const comparisonSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('secret'), name: labelSchema, user: labelSchema.optional(), digest }),
  z.strictObject({ kind: z.literal('skill'), name: labelSchema, digest }),
  z.strictObject({ kind: z.enum(['webhook-secret', 'webhook-headers']), id: idSchema, digest }),
  z.strictObject({ kind: z.literal('sso-secret'), digest }),
]);
export type Comparison = z.infer<typeof comparisonSchema>;

export const comparisonResultSchema = z.object({ matches: z.boolean() });
export type ComparisonResult = z.infer<typeof comparisonResultSchema>;
