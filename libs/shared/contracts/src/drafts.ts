import { z } from 'zod';
import { declaredSecretSchema } from './catalog.js';
import { idSchema, jsonObjectSchema, pageSchema, timeSchema } from './common.js';
import { tierSchema } from './tiers.js';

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
