import { z } from 'zod';
import { idSchema, labelSchema, pageSchema, timeSchema } from './common.js';
import { roleSchema } from './identity.js';
import { tierSchema } from './tiers.js';
import { withWarnings } from './warnings.js';

export const newKeySchema = z.strictObject({
  name: labelSchema,
  role: roleSchema,
  maxTier: tierSchema.optional().describe('CONTROLLED for an agent, unless given.'),
  tools: z.array(labelSchema).min(1).max(100).optional().describe('Globs of the tools it may call.'),
  user: labelSchema.optional().describe('Fixes the key to one end user.'),
  expiresAt: timeSchema.optional(),
});
export type NewKey = z.infer<typeof newKeySchema>;

export const keyCheckSchema = newKeySchema.pick({ role: true, tools: true }).extend({ maxTier: tierSchema });
export type KeyCheck = z.infer<typeof keyCheckSchema>;

export const keyPatchSchema = z.strictObject({
  maxTier: tierSchema.optional(),
  tools: newKeySchema.shape.tools.nullable().describe('Null for every tool.'),
  expiresAt: timeSchema.nullable().optional().describe('Null for no expiry.'),
});
export type KeyPatch = z.infer<typeof keyPatchSchema>;

export const keySchema = z.object({
  id: idSchema,
  name: z.string(),
  prefix: z.string().nullable().describe('How the key starts, if that was recorded.'),
  role: roleSchema,
  maxTier: tierSchema,
  tools: z.array(z.string()).nullable(),
  user: z.string().nullable(),
  createdBy: z
    .string()
    .nullable()
    .describe('`key:ID` of the key or person that made it, if that was recorded.'),
  parentId: idSchema.nullable().describe('The key or person that it ends with, if it is derived from one.'),
  clientId: z.string().nullable().describe('The OAuth client, if this is a grant.'),
  createdAt: timeSchema,
  expiresAt: timeSchema.nullable(),
  revokedAt: timeSchema.nullable(),
});
export type Key = z.infer<typeof keySchema>;
export const keyWithWarningsSchema = withWarnings(keySchema);
export const keyNameSchema = keySchema.pick({ id: true, name: true });
export type KeyName = z.infer<typeof keyNameSchema>;
export const keyNamePageSchema = pageSchema(keyNameSchema);
export const keyPageSchema = pageSchema(keySchema);

export const keyDependentsSchema = z
  .object({ agents: z.int(), schedules: z.int() })
  .describe('What a key made, itself or through its agents, and what therefore ends with it.');
export type KeyDependents = z.infer<typeof keyDependentsSchema>;

export const issuedKeySchema = keySchema.extend({
  key: z.string().describe('Shown once; only a hash is kept.'),
});
export type IssuedKey = z.infer<typeof issuedKeySchema>;
export const issuedKeyWithWarningsSchema = withWarnings(issuedKeySchema);
