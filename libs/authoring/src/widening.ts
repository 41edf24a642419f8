import type { NewVersion } from '#catalog';
import { higherTier, toolKey, type Skill, type Tool } from '#contracts';
import { hostsNamedBy } from './reach.js';

type Version = Pick<NewVersion, 'skill' | 'files'>;

const strictnessOf = ({ asks }: Pick<Tool, 'asks'>): number => [undefined, 'default', 'always'].indexOf(asks);

export function addedSecrets(before: Skill['secrets'], after: Skill['secrets']): string[] {
  return after.flatMap(({ name, hosts }) => {
    const had = before.find((secret) => secret.name === name);
    if (!had) return `It asks for the secret ${name}.`;
    return hosts
      .filter((host) => !had.hosts.includes(host))
      .map((host) => `It names ${host} for the secret ${name}.`);
  });
}

function addedHosts(before: Version, after: Version): string[] {
  const had = before.skill.onlyHosts ?? hostsNamedBy(before);
  if (had.includes('*')) return [];
  return hostsNamedBy(after)
    .filter((host) => !had.includes(host))
    .map((host) => `It reaches ${host === '*' ? 'any host' : host}.`);
}

/** A higher tier is more power and a lower one less oversight, so both count. A new tool is held to the strictest. */
function changedTiers({ tools }: Skill, after: Skill): string[] {
  const strictest = {
    tier: tools.map(({ tier }) => tier).reduce(higherTier, 'SAFE'),
    asks: tools.toSorted((a, b) => strictnessOf(b) - strictnessOf(a))[0]?.asks,
  };
  return after.tools.flatMap((tool) => {
    const was = tools.find(({ id }) => toolKey(id) === toolKey(tool.id)) ?? strictest;
    if (tool.tier !== was.tier) return `${tool.id} is ${tool.tier}, not ${was.tier}.`;
    return strictnessOf(tool) < strictnessOf(was) ? `${tool.id} asks for less approval.` : [];
  });
}

/** Why a version needs an admin's review, in sentences. `before` may be a removed skill of the same name. */
export function wideningOf(
  before: Version | undefined,
  after: Version,
  heldSecrets: Skill['secrets'],
): string[] {
  return [
    ...addedSecrets(heldSecrets, after.skill.secrets),
    ...(before ? [...addedHosts(before, after), ...changedTiers(before.skill, after.skill)] : []),
  ];
}
