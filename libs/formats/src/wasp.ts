import { z } from 'zod';
import { higherTier, jsonObjectSchema, tierSchema, type PythonBinding, type Skill } from '#contracts';
import { shapeOf } from './reading/documents.js';
import { nameFrom } from './reading/files.js';

const MAX_TIMEOUT_SECONDS = 180;

const definitionSchema = z.object({
  name: z.string(),
  description: z.string(),
  inputSchema: jsonObjectSchema,
  category: z.string(),
  level: tierSchema.catch('CONTROLLED'),
  asks: z.boolean(),
  enabled: z.boolean(),
  timeoutSeconds: z.number().positive(),
});

/** Completes a WASP skill from the definition that its class gave in a sandbox. */
export function completeWaspSkill(skill: Skill, described: unknown): Skill {
  const binding = skill.discovery?.binding as PythonBinding;
  const document = { file: binding.entries[0] ?? '', value: described, lineOf: () => undefined };
  const { description, inputSchema, ...definition } = shapeOf(document, definitionSchema);
  const name = nameFrom(definition.name) ?? definition.name;
  return {
    ...skill,
    name,
    description,
    categories: [definition.category],
    tools: [
      {
        id: name,
        description,
        inputSchema,
        tier: higherTier(definition.level, 'CONTROLLED'),
        lane: 'sandbox',
        binding,
        asks: definition.asks ? 'default' : undefined,
        timeoutMs: Math.min(definition.timeoutSeconds, MAX_TIMEOUT_SECONDS) * 1000,
        unavailable: definition.enabled ? undefined : 'Its definition sets enabled to False.',
      },
    ],
  };
}
