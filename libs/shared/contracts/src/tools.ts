import { z } from 'zod';
import { jsonObjectSchema, labelSchema, offsetQuerySchema, pageSchema } from './common.js';
import { tierSchema } from './tiers.js';

export const toolListingSchema = z.object({
  name: z.string(),
  description: z.string(),
  tier: tierSchema,
  inputSchema: jsonObjectSchema,
  outputSchema: jsonObjectSchema.optional(),
  skill: z.string().nullable().describe('Null for a built-in.'),
  unavailable: z.string().optional().describe('Why it cannot be called now.'),
});
export type ToolListing = z.infer<typeof toolListingSchema>;
export const toolListingPageSchema = pageSchema(toolListingSchema);

export const toolQuerySchema = offsetQuerySchema.extend({
  limit: z.coerce.number().int().min(1).max(1000).default(1000),
  q: labelSchema.optional().describe('Words to search for; the best match comes first.'),
});
export type ToolQuery = z.infer<typeof toolQuerySchema>;

/** The built-in with which any key reads its own results. */
export const ARTIFACT_TOOL = 'artifact';

/** The form in which tool names are compared: `skill:tool` is `skill__tool`, and `-` is `_`. */
export function normalizeToolName(name: string): string {
  return name.replaceAll(':', '__').replaceAll('-', '_');
}

/** A name alone, or a tool with the skill that it comes from. */
export type ToolRef = string | { name: string; source?: { skill: { name: string } } };

/** The names that a tool goes by, normalized. A skill's only tool has its long name as well as the bare one. */
export function normalizedToolNames(tool: ToolRef): string[] {
  if (typeof tool === 'string') return [normalizeToolName(tool)];
  const key = normalizeToolName(tool.name);
  return tool.source && normalizeToolName(tool.source.skill.name) === key ? [key, `${key}__${key}`] : [key];
}

/** Whether one of a tool's `normalizedToolNames` fits a glob. Linear in the name. */
export type ToolMatcher = (keys: string[]) => boolean;

/** For a glob that is matched against many tools. In a glob, `*` is any run of characters. */
export function compileToolGlob(glob: string): ToolMatcher {
  const [first = '', ...middle] = normalizeToolName(glob).split(/\*+/);
  const last = middle.pop();
  if (last === undefined) return (keys) => keys.includes(first);
  const fits = (key: string): boolean => {
    if (!key.startsWith(first) || !key.endsWith(last)) return false;
    let position = first.length;
    for (const part of middle) {
      const found = key.indexOf(part, position);
      if (found < 0) return false;
      position = found + part.length;
    }
    return key.length - last.length >= position;
  };
  return (keys) => keys.some(fits);
}

export function matchesToolGlob(glob: string, tool: ToolRef): boolean {
  return compileToolGlob(glob)(normalizedToolNames(tool));
}
