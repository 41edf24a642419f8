import { z } from 'zod';
import { idSchema, jsonObjectSchema, labelSchema, pageSchema, timeSchema } from './common.js';
import { tierSchema } from './tiers.js';

/** Zod's own pattern overflows the stack of a JavaScript validator on a large file. */
const base64Schema = z.base64().meta({ pattern: '^[A-Za-z0-9+/]*={0,2}$' });

export const declaredSecretSchema = z.object({
  name: z.string(),
  hosts: z.array(z.string()),
  optional: z.boolean().optional(),
  hasDefault: z.boolean().optional(),
});

export const skillFilesSchema = z.strictObject({
  files: z
    .record(z.string(), z.union([z.string(), z.strictObject({ base64: base64Schema })]))
    .describe('By path: text, or `{base64}` for a binary file.'),
});
export type SkillFiles = z.infer<typeof skillFilesSchema>;

export const digestSchema = z.string().regex(/^[\da-f]{64}$/, 'must be 64 hex digits');

export const installedSkillSchema = z.object({
  name: z.string(),
  version: z.string(),
  digest: z.string().describe('Identifies this version by its content.'),
  format: z.string(),
  description: z.string(),
  tools: z.array(
    z.object({
      name: z.string(),
      tier: tierSchema,
      description: z.string(),
      unavailable: z.string().optional().describe('Why it cannot be called.'),
    }),
  ),
  unlistedTools: z
    .array(z.object({ name: z.string(), tier: tierSchema, description: z.string() }))
    .optional()
    .describe(
      "An MCP server's prompts and its requests for resources, by the names that keys and rules use.",
    ),
  secrets: z.array(declaredSecretSchema),
  tcp: z.array(z.string()).optional().describe('The addresses that its code may open with a socket.'),
  warnings: z.array(z.string()),
});
export type InstalledSkill = z.infer<typeof installedSkillSchema>;

/** The defaults are for the stored outcomes of earlier releases. */
export const installEffectsSchema = z.object({
  replaced: installedSkillSchema
    .pick({ version: true, digest: true, format: true })
    .nullable()
    .default(null)
    .describe('The version that had this name until now.'),
  enabled: z
    .boolean()
    .default(true)
    .describe('False if the skill is disabled, which an install undoes only if asked.'),
});
export type InstallEffects = z.infer<typeof installEffectsSchema>;

export const installResultSchema = installedSkillSchema.extend(installEffectsSchema.shape);
export type InstallResult = z.infer<typeof installResultSchema>;

/** These take effect together with the installed version. One that is left out stays as it is. */
export const skillSwitchesQuerySchema = z.object({
  enabled: z.stringbool().optional().describe('Enables or disables it as it is installed.'),
  repeatable: z.stringbool().optional().describe('Sets whether its calls start again after a lost worker.'),
});
export type SkillSwitches = z.infer<typeof skillSwitchesQuerySchema>;

export const installQuerySchema = skillSwitchesQuerySchema.extend({
  confined: z.stringbool().optional().describe('Limits it to the hosts and secrets that its files name.'),
});
export type InstallQuery = z.infer<typeof installQuerySchema>;

/** An install that outlasted its request. */
export const installationSchema = z.object({
  id: idSchema,
  status: z.enum(['installing', 'installed', 'failed']),
  skill: installResultSchema.optional(),
  error: z.object({ code: z.string(), message: z.string() }).optional(),
});
export type Installation = z.infer<typeof installationSchema>;

export const skillListingSchema = installedSkillSchema.extend({
  brand: z.object({ name: z.string(), icon: z.string().optional(), color: z.string().optional() }).nullable(),
  categories: z.array(z.string()),
  triggerPhrases: z.array(z.string()),
  permissions: z.array(z.string()),
  shared: z.boolean().describe("The operator's, offered to every tenant."),
  path: z.string().nullable().describe('Where it was found, if it came from a watched folder.'),
  enabled: z.boolean(),
  repeatable: z.boolean(),
  confined: z.boolean().describe('Limited to the hosts and secrets that its files name.'),
  crons: z
    .array(z.object({ id: z.string(), schedule: z.string() }))
    .describe('What it asks to run on a schedule.'),
  schedules: z
    .boolean()
    .describe("Whether its crons are on for this tenant. A shared skill's are off at first."),
  shadowed: z.boolean().describe("Hidden by the tenant's own skill of the same name."),
  shadows: z
    .array(z.object({ kind: z.enum(['folder', 'shared', 'builtin']), name: z.string() }))
    .describe('What it hides: a path, a shared skill or a built-in tool.'),
  missingSecrets: z.array(z.string()),
  unusableSecrets: z
    .array(z.object({ name: z.string(), reason: z.string() }))
    .describe('Secrets that are set, but for other hosts or only for some users.'),
  error: z.string().nullable().describe('Why its folder no longer loads. This version is the last good one.'),
  updatedAt: timeSchema,
});
export type SkillListing = z.infer<typeof skillListingSchema>;

export const skillListSchema = z.object({
  items: z.array(skillListingSchema),
  nextCursor: z.string().nullable(),
  folders: z.array(z.string()).describe('The watched folders that exist; the first wins.'),
  broken: z
    .array(z.object({ path: z.string(), error: z.string() }))
    .describe('What failed to load from them.'),
});
export type SkillList = z.infer<typeof skillListSchema>;

export const skillDetailSchema = skillListingSchema.extend({
  inputSchemas: z.record(z.string(), jsonObjectSchema).describe('By tool name.'),
});
export type SkillDetail = z.infer<typeof skillDetailSchema>;

export const skillVersionSchema = z.object({
  digest: z.string(),
  version: z.string(),
  current: z.boolean(),
  createdBy: z.string(),
  createdAt: timeSchema,
});
export type SkillVersionInfo = z.infer<typeof skillVersionSchema>;
export const skillVersionPageSchema = pageSchema(skillVersionSchema);

export const skillPatchSchema = z.strictObject({
  enabled: z.boolean().optional(),
  repeatable: z.boolean().optional().describe('Lets its calls start again after a lost worker.'),
  schedules: z
    .boolean()
    .optional()
    .describe(
      'For a shared skill: runs its crons for this tenant, with the rights of the key that turns them on.',
    ),
});
export type SkillPatch = z.infer<typeof skillPatchSchema>;

export const rollbackSchema = z
  .strictObject({
    to: labelSchema
      .optional()
      .describe('A digest, its first 8 digits or more, or a version. Default: the one before.'),
  })
  .default({});
export type Rollback = z.infer<typeof rollbackSchema>;

export const testReportSchema = z.object({ passed: z.boolean(), output: z.string() });
export type TestReport = z.infer<typeof testReportSchema>;
