import { z } from 'zod';
import { jsonObjectSchema, labelSchema } from './common.js';

export const MAX_IMPORTED_SERVERS = 100;

export const importRequestSchema = z.strictObject({
  config: z.union([z.string(), jsonObjectSchema]).describe("An MCP client's file: its text, or its JSON."),
  variables: z
    .record(z.string(), z.string())
    .default({})
    .describe('The values for its placeholders, such as `${env:NAME}` and `${input:NAME}`, by name.'),
  only: z
    .array(labelSchema)
    .max(MAX_IMPORTED_SERVERS)
    .optional()
    .describe('The names of the servers to take.'),
});
export type ImportRequest = z.infer<typeof importRequestSchema>;

const skippedSchema = z.array(z.object({ name: z.string(), reason: z.string() }));
const notesSchema = z
  .array(z.string())
  .describe('How it runs, where each credential goes, and whether its code sees it.');

export const importPlanSchema = z.object({
  items: z.array(
    z.object({
      name: z.string(),
      notes: notesSchema,
      error: z.string().optional().describe('Why it cannot be imported.'),
    }),
  ),
  skipped: skippedSchema,
  missingVariables: z.array(z.string()).describe('The placeholders that have neither a value nor a default.'),
  variables: z.array(z.string()).describe('All of its placeholders.'),
});
export type ImportPlan = z.infer<typeof importPlanSchema>;

export const importResultSchema = z.object({
  items: z.array(
    z.object({
      name: z.string(),
      status: z.enum(['installed', 'failed']),
      error: z.string().optional(),
      changed: z.boolean().optional().describe('False if it was already installed like this.'),
      tools: z.int().optional(),
      enabled: z
        .boolean()
        .optional()
        .describe('False if an admin has disabled it. An import does not enable it.'),
      warnings: z.array(z.string()).optional(),
      packages: z
        .record(z.string(), z.string())
        .optional()
        .describe('The version that each package is pinned to.'),
      notes: notesSchema,
    }),
  ),
  skipped: skippedSchema,
});
export type ImportResult = z.infer<typeof importResultSchema>;
