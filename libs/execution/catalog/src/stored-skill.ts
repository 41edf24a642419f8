import { z } from 'zod';
import { measureMemoryPaced, parseJsonPaced, runPaced } from '#platform/process';
import { checkStored, laneSchema, opaqueObject, tierSchema, type Skill } from '#shared/contracts';

/** The fields that every release's loaders wrote. The optional fields of `Skill` pass through. */
export const storedSkill: z.ZodType<Skill> = z.object({
  name: z.string(),
  version: z.string(),
  format: z.string(),
  description: z.string(),
  tools: z.array(
    z.object({
      id: z.string(),
      description: z.string(),
      inputSchema: opaqueObject,
      tier: tierSchema,
      lane: laneSchema,
      binding: z.object({ runtime: z.string() }),
    }),
  ),
  secrets: z.array(z.object({ name: z.string(), hosts: z.array(z.string()) })),
  warnings: z.array(z.string()),
});

export async function parseSkill(tenantId: string, skillJson: string): Promise<Skill> {
  const parsed = await parseJsonPaced(tenantId, skillJson);
  return runPaced(tenantId, () => checkStored(storedSkill, parsed));
}

const measuredBytes = new WeakMap<Skill, number>();

/** About the memory that a parsed skill takes. */
export async function measureSkill(tenantId: string, skill: Skill): Promise<number> {
  const bytes = measuredBytes.get(skill) ?? (await measureMemoryPaced(tenantId, skill));
  measuredBytes.set(skill, bytes);
  return bytes;
}
