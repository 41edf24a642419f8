import { z } from 'zod';
import {
  higherTier,
  jsonObjectSchema,
  asArray,
  asObject,
  tierSchema,
  type Bundle,
  type JsonObject,
  type PythonBinding,
  type Skill,
  type Tool,
} from '#shared/contracts';
import { asText, validateDocument } from './reading/documents.js';
import { findFile, toSkillName, decodeText } from './reading/files.js';
import { listIgnoredSettings } from './reading/ignored-settings.js';
import { readSkillPage, textField } from './reading/markdown.js';

const MAX_TIMEOUT_SECONDS = 180;
const MAX_COOLDOWN_SECONDS = 366 * 86_400;

const definitionSchema = z.object({
  className: z.string(),
  name: z.string(),
  description: z.string(),
  inputSchema: jsonObjectSchema,
  category: z.string(),
  level: tierSchema.catch('CONTROLLED'),
  asks: z.boolean(),
  enabled: z.boolean(),
  timeoutSeconds: z.number().positive(),
  cooldownSeconds: z.number().catch(0),
});

type Definition = z.infer<typeof definitionSchema>;

const toCooldownMs = (seconds: number): number | undefined =>
  seconds > 0 ? Math.ceil(Math.min(seconds, MAX_COOLDOWN_SECONDS) * 1000) : undefined;

/**
 * For a skill that was stored before cooldowns were read. Its code is not run again, so only a plain number
 * that is set once counts.
 */
export function addWrittenCooldown(tools: Tool[], files: Bundle): Tool[] {
  const [tool, ...others] = tools;
  const file = findFile(files, 'skill.py');
  if (!tool || !file || others.length > 0 || tool.cooldownMs !== undefined) return tools;
  const code = decodeText(file.content).replace(/#.*/g, '');
  const [setting, ...repeats] = code.matchAll(/\bcooldown_seconds(?: ?: ?\w+)? *=([^,)\n]*)/g);
  const seconds = repeats.length === 0 ? Number(setting?.[1]?.replaceAll('_', '')) : NaN;
  return [{ ...tool, cooldownMs: toCooldownMs(seconds) }];
}

function toTool({ description, inputSchema, ...definition }: Definition, binding: PythonBinding): Tool {
  return {
    id: toSkillName(definition.name) ?? definition.name,
    description,
    inputSchema,
    tier: higherTier(definition.level, 'CONTROLLED'),
    lane: 'sandbox',
    binding,
    asks: definition.asks ? 'default' : undefined,
    timeoutMs: Math.min(definition.timeoutSeconds, MAX_TIMEOUT_SECONDS) * 1000,
    cooldownMs: toCooldownMs(definition.cooldownSeconds),
    unavailable: definition.enabled ? undefined : 'Its definition sets enabled to False.',
  };
}

/** The keywords whose misspelling is warned of. */
const settingKeywords = z.object({
  requires_confirmation: z.unknown(),
  enabled: z.unknown(),
  timeout_seconds: z.unknown(),
  cooldown_seconds: z.unknown(),
  capability_level: z.unknown(),
});

/** Warnings for the settings of a definition that do not apply as they are written. */
function listChangedSettings(definition: JsonObject): string[] {
  const { name, level, timeoutSeconds, cooldownSeconds, otherKeywords } = definition;
  const others = Object.fromEntries(asArray(otherKeywords).map((keyword) => [asText(keyword), true]));
  const isOver = (value: unknown, limit: number): boolean => typeof value === 'number' && value > limit;
  return [
    !tierSchema.safeParse(level).success &&
      `capability_level is none of ${tierSchema.options.join(', ').toLowerCase()}, so its tier is CONTROLLED.`,
    isOver(timeoutSeconds, MAX_TIMEOUT_SECONDS) &&
      `timeout_seconds is lowered to the limit of ${MAX_TIMEOUT_SECONDS}.`,
    cooldownSeconds != null &&
      typeof cooldownSeconds !== 'number' &&
      'cooldown_seconds is not a number, so it has no effect.',
    isOver(cooldownSeconds, MAX_COOLDOWN_SECONDS) &&
      `cooldown_seconds is lowered to the limit of ${MAX_COOLDOWN_SECONDS}.`,
  ]
    .flatMap((warning) => (warning ? `${asText(name)}: ${warning}` : []))
    .concat(listIgnoredSettings({ file: asText(name), value: others }, settingKeywords));
}

/**
 * Completes a WASP skill from the definitions that its classes gave in a sandbox. One class names the skill.
 * Several take the name in their SKILL.md, or else the first one's.
 */
export function completeWaspSkill(skill: Skill, files: Bundle, described: unknown): Skill {
  const binding = skill.discovery?.binding as PythonBinding;
  const given = asArray(asObject(described).tools);
  const definitions = given.map((value) =>
    validateDocument({ file: binding.entries[0] ?? '', value, findLine: () => undefined }, definitionSchema),
  );
  const isSeveral = definitions.length > 1;
  const tools = definitions.map((definition) =>
    toTool(definition, isSeveral ? { ...binding, className: definition.className } : binding),
  );
  const page = isSeveral ? findFile(files, 'SKILL.md') : undefined;
  const { name, description } = page ? readSkillPage(page).fields : ({} as JsonObject);
  return {
    ...skill,
    name: toSkillName(textField(name)) ?? tools[0]?.id ?? '',
    description: textField(description) ?? tools.map((tool) => tool.description).join(' '),
    categories: [...new Set(definitions.map(({ category }) => category))],
    tools,
    warnings: [...skill.warnings, ...given.map(asObject).flatMap(listChangedSettings)],
  };
}
