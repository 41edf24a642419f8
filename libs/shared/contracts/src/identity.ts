import { z } from 'zod';
import { hostPatternSchema, idSchema, labelSchema, pageSchema, timeSchema } from './common.js';
import { tierSchema } from './tiers.js';
import { withWarnings } from './warnings.js';

/** The reserved tenant that owns shared skills and the operator's audit chain. */
export const PLATFORM_TENANT = '00000000-0000-0000-0000-000000000000';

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

/** The longest wait that Node's timers can hold is a little over this. */
const MAX_TIMER_MS = 2_000_000_000;

export const tenantLimitsSchema = z.strictObject({
  unfinishedCalls: z.int().min(1).optional(),
  warmSandboxes: z.int().min(1).optional(),
  workspaceBytes: z.int().min(1).optional(),
  diskBytes: z.int().min(1).optional(),
  instances: z.int().min(1).optional(),
  maxTimeoutMs: z.int().min(1).max(MAX_TIMER_MS).optional(),
});
export type TenantLimits = z.infer<typeof tenantLimitsSchema>;

export const tierOverridesSchema = z.partialRecord(
  tierSchema,
  z.strictObject({
    audited: z.boolean().optional(),
    riskCheck: z.boolean().optional(),
    perHour: z.int().min(1).nullable().optional(),
  }),
);
export type TierOverrides = z.infer<typeof tierOverridesSchema>;

export const issuerSchema = labelSchema
  .regex(/^https?:\/\/[^\s/?#@]+(\/[^\s?#]*)?$/, 'must be a URL with no credentials, query or fragment')
  .describe("As in the `iss` of the provider's tokens.");

export const tenantSettingsSchema = z.strictObject({
  limits: tenantLimitsSchema,
  privateHosts: z
    .array(z.strictObject({ host: hostPatternSchema, tools: z.array(labelSchema).min(1) }))
    .max(100)
    .describe('Non-public hosts that the named tools (globs) of this tenant may reach.'),
  tiers: tierOverridesSchema.describe('Replaces tier defaults for this tenant, and may loosen them.'),
  toolTiers: z.record(labelSchema, tierSchema).describe('Tool name to tier; may lower it.'),
  jwtBindings: z
    .array(z.strictObject({ issuer: issuerSchema, audience: labelSchema }))
    .max(10)
    .describe('JWTs of these issuers and audiences go to this tenant without `Skillyard-Tenant`.'),
});
export type TenantSettings = z.infer<typeof tenantSettingsSchema>;
export const tenantPatchSchema = tenantSettingsSchema.partial();

export const newTenantSchema = z.strictObject({
  slug: z.string().regex(/^[a-z\d][a-z\d_-]{0,62}$/, 'must be 1 to 63 lower-case letters, digits, - or _'),
});

export const tenantSchema = z.object({
  id: idSchema,
  slug: z.string(),
  createdAt: timeSchema,
  ...tenantSettingsSchema.shape,
});
export type Tenant = z.infer<typeof tenantSchema>;
export const tenantWithWarningsSchema = withWarnings(tenantSchema);
export const tenantPageSchema = pageSchema(tenantSchema);

export const tenantDetailSchema = tenantSchema.extend({
  defaultLimits: tenantLimitsSchema.required().describe('What applies where `limits` is silent.'),
});
export type TenantDetail = z.infer<typeof tenantDetailSchema>;

export const createdTenantSchema = tenantSchema.extend({ adminKey: z.string() });
export type CreatedTenant = z.infer<typeof createdTenantSchema>;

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
