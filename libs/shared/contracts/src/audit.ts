import { z } from 'zod';
import { idSchema, jsonObjectSchema, labelSchema, pageQuerySchema, timeSchema } from './common.js';
import { warningsSchema } from './warnings.js';

export const auditEntrySchema = z.object({
  tenantId: idSchema,
  seq: z.int().describe('Counts from 1. Only a forged entry has a lower number.'),
  at: timeSchema,
  actor: z.string(),
  action: z.string(),
  callId: idSchema.optional(),
  details: jsonObjectSchema,
  hash: z.string(),
});
export type AuditEntry = z.infer<typeof auditEntrySchema>;
export const auditEntryPageSchema = z.object({
  items: z.array(auditEntrySchema),
  nextCursor: z.string().nullable(),
  warnings: warningsSchema.optional(),
});
export type AuditEntryPage = z.infer<typeof auditEntryPageSchema>;

export const checkpointSchema = z.object({
  tenantId: idSchema,
  seq: z.int().min(0),
  hash: z.string(),
  at: timeSchema,
  publicKey: z.string().describe('Ed25519, as 64 hex digits.'),
  signature: z.string(),
});
export type Checkpoint = z.infer<typeof checkpointSchema>;

/** One line of an export. The closing checkpoint is marked `last` under a second signature, so that a cut tail shows. */
export const auditLineSchema = z.discriminatedUnion('type', [
  auditEntrySchema.extend({ type: z.literal('entry') }).strict(),
  checkpointSchema
    .extend({
      type: z.literal('checkpoint'),
      last: z.literal(true).optional(),
      exportedAt: timeSchema.optional(),
      exportSignature: z.string().optional(),
    })
    .strict(),
]);
export type AuditLine = z.infer<typeof auditLineSchema>;

export const auditVerdictSchema = z.discriminatedUnion('intact', [
  z.object({
    intact: z.literal(true),
    entries: z.int(),
    checkpoint: checkpointSchema,
    exportedAt: timeSchema.describe('It holds every entry committed before this.'),
  }),
  z.object({ intact: z.literal(false), firstBadSeq: z.int(), error: z.string() }),
]);
export type AuditVerdict = z.infer<typeof auditVerdictSchema>;

export const auditFilterSchema = pageQuerySchema.extend({
  cursor: z
    .string()
    .regex(/^\d{1,15}$/)
    .optional(),
  q: labelSchema
    .optional()
    .describe('Text in the action, actor or details. A page may be short or empty before the last.'),
  seq: z.coerce.number().int().min(1).optional().describe("An entry's number."),
  action: labelSchema.optional(),
  actor: labelSchema.optional().describe('Such as `key:ID`.'),
  person: labelSchema
    .optional()
    .describe('An id or email: what they did, also through their grants and keys.'),
  callId: idSchema.optional(),
  since: timeSchema.optional(),
  until: timeSchema.optional(),
});
export type AuditFilter = z.infer<typeof auditFilterSchema>;

export const auditSearchQuerySchema = auditFilterSchema.omit({ cursor: true, limit: true });
export type AuditSearch = z.infer<typeof auditSearchQuerySchema>;
