import { matchesHost, toDestination } from '#platform/egress';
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

/** A host that is written without a port stands for both of the web's ports. */
function patternCoversHost(pattern: string, host: string): boolean {
  return ['http', 'https'].some((scheme) => {
    const url = parseUrl(`${scheme}://${host}`);
    return url !== null && matchesHost(pattern, toDestination(url));
  });
}

/** One host in common is enough, since code also names hosts that need no secret. */
function isBoundElsewhere({ hosts: wanted }: DeclaredSecret, { hosts: bound }: SecretInfo): boolean {
  const overlaps = (host: string): boolean =>
    bound.some(
      (pattern) =>
        patternCoversHost(pattern, host) || (host.startsWith('*') && patternCoversHost(host, pattern)),
    );
  return wanted.length > 0 && !wanted.some(overlaps);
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

/** The skill's secrets that are set, but that its calls cannot count on. `stored` is by name. */
export function findUnusableSecrets(
  skill: Skill,
  stored: Map<string, SecretInfo[]>,
): SkillListing['unusableSecrets'] {
  return skill.secrets.flatMap((declared) => {
    const reason = findReason(skill, declared, stored.get(declared.name) ?? []);
    return reason ? { name: declared.name, reason } : [];
  });
}
