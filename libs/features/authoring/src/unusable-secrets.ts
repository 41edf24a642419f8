import { matchesAnyHost, toDestination, type Destination } from '#platform/egress';
import { mapPaced } from '#platform/process';
import {
  listFirst,
  runsCode,
  parseUrl,
  type DeclaredSecret,
  type SecretInfo,
  type Skill,
  type SkillListing,
} from '#shared/contracts';

const MAX_NAMED = 3;
/** A secret that is declared for more hosts is not compared with those it is bound to. */
const MAX_COMPARED_HOSTS = 100;

/** A host that is written without a port stands for both of the web's ports. */
function coversAnyHost(patterns: string[], hosts: string[]): boolean {
  const toDestinations = (host: string): Destination[] =>
    ['http', 'https'].flatMap((scheme) => parseUrl(`${scheme}://${host}`) ?? []).map(toDestination);
  return hosts.flatMap(toDestinations).some((destination) => matchesAnyHost(patterns, destination));
}

/** One host in common is enough, since code also names hosts that need no secret. */
function isBoundElsewhere({ hosts: wanted }: DeclaredSecret, { hosts: bound }: SecretInfo): boolean {
  if (wanted.length === 0 || wanted.length > MAX_COMPARED_HOSTS) return false;
  const wildcards = wanted.filter((host) => host.startsWith('*'));
  return !coversAnyHost(bound, wanted) && !coversAnyHost(wildcards, bound);
}

function findReason(skill: Skill, declared: DeclaredSecret, stored: SecretInfo[]): string | undefined {
  const shared = stored.find(({ user }) => user === null);
  if (!shared) {
    if (stored.length === 0 || declared.optional) return undefined;
    return `It is set only for ${listFirst(
      stored.map(({ user }) => user ?? ''),
      MAX_NAMED,
    )}, so calls for anyone else fail.`;
  }
  if ((shared.expose && runsCode(skill)) || !isBoundElsewhere(declared, shared)) return undefined;
  return `It is bound to ${listFirst(shared.hosts, MAX_NAMED) || 'no host'}, but the skill sends it to ${listFirst(declared.hosts, MAX_NAMED)}.`;
}

/** Each skill's secrets that are set, but that its calls cannot count on. `stored` is by name. */
export async function findUnusableSecrets(
  tenantId: string,
  skills: Skill[],
  stored: Map<string, SecretInfo[]>,
): Promise<Map<Skill, SkillListing['unusableSecrets']>> {
  const unusable = new Map<Skill, SkillListing['unusableSecrets']>(skills.map((skill) => [skill, []]));
  const declarations = [...unusable.keys()].flatMap((skill) =>
    skill.secrets.map((declared) => ({ skill, declared })),
  );
  await mapPaced(tenantId, declarations, ({ skill, declared }) => {
    const reason = findReason(skill, declared, stored.get(declared.name) ?? []);
    if (reason) unusable.get(skill)?.push({ name: declared.name, reason });
  });
  return unusable;
}
