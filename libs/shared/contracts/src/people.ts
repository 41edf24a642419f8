import { z } from 'zod';
import { idSchema, labelSchema, pageQuerySchema, pageSchema, timeSchema } from './common.js';
import { personSchema, roleSchema, type Person } from './identity.js';
import { issuerSchema } from './tenants.js';
import { tierSchema } from './tiers.js';
import { withWarnings } from './warnings.js';

export const ssoSettingsSchema = z.strictObject({
  issuer: issuerSchema,
  clientId: labelSchema,
  audience: labelSchema.optional().describe('Accepts JWTs of this audience as bearer tokens.'),
  groupsClaim: labelSchema
    .optional()
    .describe('A claim, or a path such as `realm_access.roles`. Default: `groups`.'),
  scopes: z
    .array(z.string().regex(/^[!#-[\]-~]{1,200}$/, 'must be one word'))
    .max(20)
    .optional()
    .describe('Asked for beside `openid`. Default: `email`, `profile`, and `groups` if the provider has it.'),
  roles: z
    .record(labelSchema, roleSchema)
    .refine((roles) => Object.keys(roles).length <= 500, 'must have at most 500 entries')
    .describe('The role of each group, or of a verified email.'),
  maxTier: tierSchema.optional().describe('For people with the role `agent`. Default: CONTROLLED.'),
});
export type SsoSettings = z.infer<typeof ssoSettingsSchema>;

export const newSsoSchema = ssoSettingsSchema.extend({
  clientSecret: z
    .string()
    .min(1)
    .max(4000)
    .nullable()
    .optional()
    .describe('If left out, it stays as long as the issuer and client do. Null removes it.'),
});
export type NewSso = z.infer<typeof newSsoSchema>;

export const ssoSchema = z.object({
  ...ssoSettingsSchema.shape,
  hasClientSecret: z.boolean(),
  redirectUri: z.string().describe('To register with the provider.'),
  updatedAt: timeSchema,
});
export type Sso = z.infer<typeof ssoSchema>;
export const ssoWithWarningsSchema = withWarnings(ssoSchema);

export const personPageSchema = pageSchema(personSchema);
export const peopleQuerySchema = pageQuerySchema.extend({ cursor: idSchema.optional() });
export const personPatchSchema = z.strictObject({
  disabled: z.boolean().describe('Disabling ends their sessions, grants and sub-agents.'),
});
export type PersonPatch = z.infer<typeof personPatchSchema>;

/** `isInGroup`, for testing many groups against one person. */
export function matchGroups({ groups }: Pick<Person, 'groups'>): (group: string) => boolean {
  const held = new Set(groups);
  return (group) => held.has(group) || held.has(`/${group}`);
}

/** A nested group, which Keycloak writes as `/parent/child`, may be named without its first slash. */
export function isInGroup({ groups }: Pick<Person, 'groups'>, group: string): boolean {
  return groups.includes(group) || groups.includes(`/${group}`);
}

export function hasVerifiedEmail(person: Pick<Person, 'email' | 'emailVerified'>, email: string): boolean {
  return person.emailVerified && person.email === normalizeEmail(email);
}

/** Only ASCII letters are folded: the lower case of the Kelvin sign is `k`, which would be another's address. */
export function normalizeEmail(email: string): string {
  return email.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}
