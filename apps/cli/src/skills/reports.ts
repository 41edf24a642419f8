import type { InstalledSkill, InstallResult, SkillList, SkillListing } from '#shared/contracts';
import { abbreviate, table } from '../output.js';

export function describeSkill({
  name,
  version,
  format,
  tools,
  secrets,
  tcp = [],
  warnings,
}: Omit<InstalledSkill, 'digest'>): string {
  const rows = tools.map(({ name, tier, description, unavailable }) => [
    name,
    tier,
    unavailable ? `Unavailable. ${unavailable}` : abbreviate(description),
  ]);
  return [
    `${name} ${version} (${format})`,
    table(['TOOL', 'TIER', 'DESCRIPTION'], rows),
    ...secrets.map(
      ({ name, hosts, optional }) =>
        `${optional ? 'Optional secret' : 'Secret'} ${name}, for ${hosts.join(', ') || 'no host that its files name'}`,
    ),
    ...tcp.map((address) => `Opens ${address} over TCP`),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ].join('\n');
}

export const describeDisabled = (name: string): string =>
  `It is disabled. Run: skillyard skill enable ${name}`;

/** What an install replaced, and why its tools cannot be called, if so. */
export function installEffectLines({ name, digest, tools, replaced, enabled }: InstallResult): string[] {
  return [
    replaced &&
      (replaced.digest === digest
        ? 'It was already installed, with the same files.'
        : `It replaced version ${replaced.version} (${replaced.format}). To undo: skillyard skill rollback ${name}`),
    !enabled && describeDisabled(name),
    tools.every(({ unavailable }) => unavailable) && 'It has no usable tool.',
  ].filter((line) => typeof line === 'string');
}

export const isLive = ({ enabled, shadowed }: SkillListing): boolean => enabled && !shadowed;

export function missingSecretLines(skills: SkillListing[]): string[] {
  const lines = skills
    .filter(isLive)
    .flatMap(({ name: skill, missingSecrets, unusableSecrets }) => [
      ...missingSecrets.map((name) => `Missing secret: skillyard secret set ${name}`),
      ...unusableSecrets.map(({ name, reason }) => `${skill} cannot use the secret ${name}. ${reason}`),
    ]);
  return [...new Set(lines)];
}

function listSkillProblems({ items, broken }: SkillList): string[] {
  return [...broken.map(({ path, error }) => `Not loaded: ${path}: ${error}`), ...missingSecretLines(items)];
}

function describeState({ enabled, shadowed, shadows, error }: SkillListing): string {
  if (!enabled) return 'disabled';
  if (shadowed) return 'shadowed';
  const hidden = shadows.map(({ kind, name }) => `shadows ${kind} ${name}`);
  return [error ? 'last good version' : 'enabled', ...hidden].join(', ');
}

export function describeList(list: SkillList): string {
  const rows = list.items.map((skill) => [
    skill.name,
    skill.version,
    skill.format,
    skill.path ?? (skill.shared ? 'shared' : 'installed'),
    describeState(skill),
  ]);
  const skills =
    rows.length > 0 ? table(['NAME', 'VERSION', 'FORMAT', 'FROM', 'STATE'], rows) : 'No skills yet.';
  return [skills, ...listSkillProblems(list)].join('\n');
}

/** The summary that `serve` prints once the folders are loaded. */
export function describeStart(list: SkillList, named: string[]): string {
  const names = list.items.filter(isLive).map(({ name }) => name);
  const missing = named.filter((folder) => !list.folders.includes(folder));
  const folders = [...list.folders, ...missing.map((folder) => `${folder} (not there)`)];
  return [
    ...(folders.length > 0 ? ['Skill folders:', ...folders.map((folder) => `  ${folder}`)] : []),
    names.length > 0
      ? `Skills loaded: ${names.length} (${abbreviate(names.join(', '), 300)})`
      : 'Add a skill with: npx skillyard skill add PATH',
    ...listSkillProblems(list),
  ].join('\n');
}
