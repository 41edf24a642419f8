import { z } from 'zod';
import { idSchema, timeSchema } from './common.js';
import { tierSchema } from './tiers.js';

export const roleSchema = z.enum(['agent', 'reviewer', 'admin']);
export type Role = z.infer<typeof roleSchema> | 'operator';

export const personSchema = z.object({
  id: idSchema.describe('Also their `keyId`.'),
  issuer: z.string(),
  subject: z.string(),
  email: z.string().nullable(),
  emailVerified: z.boolean(),
  groups: z.array(z.string()),
  roles: z.array(roleSchema).describe('What their groups give them. With none, they have no entry.'),
  user: z.string().describe('The end user that they are fixed to as an agent.'),
  disabled: z.boolean(),
  lastSeenAt: timeSchema.describe('When the provider issued their latest sign-in or token.'),
  createdAt: timeSchema,
});
export type Person = z.infer<typeof personSchema>;

export const identitySchema = z.object({
  tenant: z.object({ id: idSchema, slug: z.string() }),
  keyId: idSchema,
  name: z.string(),
  role: z.enum([...roleSchema.options, 'operator']),
  roles: z.array(z.enum([...roleSchema.options, 'operator'])).describe('A person may hold several.'),
  maxTier: tierSchema,
  user: z.string().nullable(),
  person: personSchema.nullable(),
});
export type Identity = z.infer<typeof identitySchema>;
