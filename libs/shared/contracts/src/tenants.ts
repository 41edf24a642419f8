import { z } from 'zod';
import { hostPatternSchema, idSchema, labelSchema, pageSchema, timeSchema } from './common.js';
import { tierSchema } from './tiers.js';
import { withWarnings } from './warnings.js';

/** The reserved tenant that owns shared skills and the operator's audit chain. */
export const PLATFORM_TENANT = '00000000-0000-0000-0000-000000000000';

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
