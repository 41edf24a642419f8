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
export function toolKey(name: string): string {
  return name.replaceAll(':', '__').replaceAll('-', '_');
}

/** A name alone, or a tool with the skill that it comes from. */
export type ToolRef = string | { name: string; source?: { skill: { name: string } } };

/** The names that a tool goes by, as `toolKey`s. A skill's only tool has its long name as well as the bare one. */
export function toolKeys(tool: ToolRef): string[] {
  if (typeof tool === 'string') return [toolKey(tool)];
  const key = toolKey(tool.name);
  return tool.source && toolKey(tool.source.skill.name) === key ? [key, `${key}__${key}`] : [key];
}

/** Whether one of a tool's names fits a glob, in which `*` is any run of characters. Linear in the name. */
export function matchesToolGlob(glob: string, tool: ToolRef): boolean {
  return toolKeys(tool).some((key) => matchesGlob(glob, key));
}

function matchesGlob(glob: string, text: string): boolean {
  const [first = '', ...middle] = toolKey(glob).split('*');
  const last = middle.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of middle) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}
