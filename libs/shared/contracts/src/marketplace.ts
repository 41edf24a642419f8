import { z } from 'zod';
import { digestSchema, installedSkillSchema, installResultSchema } from './catalog.js';
import { jsonObjectSchema, labelSchema } from './common.js';
import { SKILL_NAME } from './skills.js';

// These are FERAL's shapes, which is why they are not in camelCase.

export const publicKeySchema = z.string().toLowerCase().pipe(digestSchema);

export const marketCatalogQuerySchema = z.object({
  kind: labelSchema.optional(),
  q: z.string().max(200).default(''),
  sort: z.enum(['newest', 'popular']).default('newest'),
  limit: z.coerce.number().int().min(1).max(200).default(50),
  offset: z.coerce.number().int().min(0).default(0),
});
export type MarketCatalogQuery = z.infer<typeof marketCatalogQuerySchema>;

/** An outside registry may leave out what has a fallback here. */
export const marketItemSchema = z.object({
  id: labelSchema,
  kind: z.string().catch('skill'),
  name: labelSchema,
  version: labelSchema,
  description: z.string().catch(''),
  publisher: labelSchema,
  downloads: z.number().catch(0),
  verified: z.boolean().catch(false).describe("The registry's badge. It says nothing of the signature."),
  created_at: z.string().catch(''),
  status: z.string().catch('approved').describe('`submitted`, `approved`, `rejected` or `quarantined`.'),
  visibility: z.string().catch('public'),
});
export type MarketItem = z.infer<typeof marketItemSchema>;

export const marketCatalogSchema = z.object({ items: z.array(marketItemSchema), total: z.number() });
export type MarketCatalog = z.infer<typeof marketCatalogSchema>;

export const signedItemSchema = marketItemSchema.extend({
  manifest: jsonObjectSchema.catch({}).describe('Catalogue metadata. It is not signed.'),
  publisher_pubkey: z.string().toLowerCase().catch(''),
  sha256: z.string().toLowerCase().pipe(digestSchema),
  size_bytes: z.number().catch(0),
  signature_b64: z.string().catch(''),
  download_url: z.string(),
});
export type SignedItem = z.infer<typeof signedItemSchema>;

export const publicationSchema = z.looseObject({
  kind: z.literal('skill'),
  name: z.string().regex(SKILL_NAME, 'must be 1 to 128 letters, digits, "_", "." or "-"'),
  version: z.string().regex(/^\d[\w.+-]{0,63}$/, 'must look like 1.2.0'),
  description: z.string().max(10_000).nullish(),
  skill_id: z.string().optional(),
});

export const publishedSchema = signedItemSchema
  .pick({ id: true, sha256: true, download_url: true, verified: true, status: true, visibility: true })
  .extend({
    message: z.string(),
    warnings: z.array(z.string()).optional().describe('About its files. An outside registry may give none.'),
  });
export type Published = z.infer<typeof publishedSchema>;

/** What a skill can reach, read from its files. */
export const permissionsSchema = z.object({
  permissions: z.array(z.string()),
  permission_details: z.array(
    z.object({ id: z.string(), label: z.string(), description: z.string(), known: z.boolean() }),
  ),
  hosts: z.array(z.string()).describe('The only hosts that its calls can reach.'),
  secrets: installedSkillSchema.shape.secrets.describe('The only secrets that its calls can use.'),
});
export type Permissions = z.infer<typeof permissionsSchema>;

export const submissionSchema = signedItemSchema.extend({
  ...permissionsSchema.shape,
  notes: z.string().nullable().describe("The reviewer's."),
});
export type Submission = z.infer<typeof submissionSchema>;
export const submissionsSchema = z.object({ items: z.array(submissionSchema), total: z.number() });
export type Submissions = z.infer<typeof submissionsSchema>;

export const reviewQuerySchema = z.object({
  status: z.enum(['submitted', 'approved', 'rejected', 'quarantined']).default('submitted'),
});
export type ReviewQuery = z.infer<typeof reviewQuerySchema>;
export const reviewNotesSchema = z.object({ notes: z.string().max(2000).nullish() }).default({});
export type ReviewNotes = z.infer<typeof reviewNotesSchema>;

export const marketChoiceSchema = z
  .object({
    kind: z.string().optional().describe('Only `skill`.'),
    id: labelSchema.optional().describe("The item's name or id."),
    skill_id: labelSchema.optional().describe('Another name for `id`.'),
    install_token: z.unknown().optional().describe('From the preview.'),
    source_url: z.unknown().optional().describe('Always refused.'),
  })
  .default({});
export type MarketChoice = z.infer<typeof marketChoiceSchema>;

export const permissionChangesSchema = z
  .object({ from_version: z.string(), added: z.array(z.string()), removed: z.array(z.string()) })
  .describe(
    'Against the installed skill: permission words, `host:NAME`, `tcp:ADDRESS`, `secret:NAME`, `secret:NAME@HOST`, and what is held less tightly, such as `tier:TOOL`.',
  );
export type PermissionChanges = z.infer<typeof permissionChangesSchema>;

export const marketPreviewSchema = z.object({
  success: z.literal(true),
  ...marketItemSchema.pick({
    kind: true,
    id: true,
    name: true,
    version: true,
    description: true,
    publisher: true,
  }).shape,
  ...permissionsSchema.shape,
  permissions_source: z.literal('bundle'),
  changes: permissionChangesSchema.nullable(),
  warnings: z.array(z.string()),
  signature: z.object({
    verified: z.boolean(),
    sha256: z.string(),
    publisher: z.string(),
    publisher_key: z.string(),
    reason: z.string(),
  }),
  install_token: z.string(),
  expires_in: z.number().describe('Seconds.'),
});
export type MarketPreview = z.infer<typeof marketPreviewSchema>;

export const marketInstallSchema = installResultSchema.extend({
  success: z.literal(true),
  skill_id: z.string(),
  hosts: z.array(z.string()),
});
export type MarketInstall = z.infer<typeof marketInstallSchema>;

export const marketUpdateSchema = z.object({
  success: z.literal(true),
  skill_id: z.string(),
  version: z.string(),
  updated: z.boolean().describe('False if there is no newer version.'),
  changes: permissionChangesSchema.nullable(),
  warnings: z.array(z.string()).optional().describe("The install's warnings, if a version was installed."),
});
export type MarketUpdate = z.infer<typeof marketUpdateSchema>;

export const marketSkillSchema = permissionsSchema.extend({
  skill_id: z.string(),
  name: z.string(),
  version: z.string(),
  description: z.string(),
  publisher: z.string(),
  publisher_key: z.string(),
  sha256: z.string(),
  installed_at: z.string(),
  withdrawn: z.boolean().describe('The registry has taken this version back. It still runs.'),
});
export type MarketSkill = z.infer<typeof marketSkillSchema>;

export const marketSuccessSchema = z.object({ success: z.literal(true) });
export type MarketSuccess = z.infer<typeof marketSuccessSchema>;

export const marketSkillListSchema = z.object({ skills: z.array(marketSkillSchema) });
export const marketResultsSchema = z.object({ results: z.array(marketItemSchema) });

export const sourcedCatalogSchema = marketCatalogSchema.extend({
  kind: z.string(),
  source: z.string(),
  tried: z.array(z.string()),
});
export type SourcedCatalog = z.infer<typeof sourcedCatalogSchema>;

export const newPublisherKeySchema = z.object({ pubkey_hex: publicKeySchema });
export const publisherKeySchema = z.object({ pubkey_hex: digestSchema });
export type PublisherKey = z.infer<typeof publisherKeySchema>;

export const registeredKeySchema = z.object({ pubkey_hex: digestSchema.nullable() });
export type RegisteredKey = z.infer<typeof registeredKeySchema>;

export const publicationFormSchema = z.object({
  bundle: z.file().describe('The skill, as a .tar.gz archive.'),
  signature: z.string().describe("The publisher's Ed25519 signature, in base64."),
  manifest_json: z
    .string()
    .describe('Catalogue metadata as JSON: `kind`, `name`, `version` and `description`.'),
});
