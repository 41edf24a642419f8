import { matchesAnyHost, toDestination, type Destination } from '#platform/egress';
import { mapPaced } from '#platform/process';
import { listFirst, runsCode, parseUrl, type DeclaredSecret, type Skill } from '#shared/contracts';
import type { SecretSummary, Vault } from '#security/vault';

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
function isBoundElsewhere({ hosts: wanted }: DeclaredSecret, bound: string[]): boolean {
  if (wanted.length === 0 || wanted.length > MAX_COMPARED_HOSTS) return false;
  const wildcards = wanted.filter((host) => host.startsWith('*'));
  return !coversAnyHost(bound, wanted) && !coversAnyHost(wildcards, bound);
}

function findReason(skill: Skill, declared: DeclaredSecret, stored: SecretSummary): string | undefined {
  const { hosts, expose, firstUsers, userCount } = stored;
  if (!hosts) {
    if (userCount === 0 || declared.optional) return undefined;
    return `It is set only for ${listFirst(firstUsers, MAX_NAMED, userCount)}, so calls for anyone else fail.`;
  }
  if ((expose && runsCode(skill)) || !isBoundElsewhere(declared, hosts)) return undefined;
  return `It is bound to ${listFirst(hosts, MAX_NAMED) || 'no host'}, but the skill sends it to ${listFirst(declared.hosts, MAX_NAMED)}.`;
}

/** Why a skill's calls cannot count on a secret that is set, for each declaration where that is so. */
export async function findUnusableSecrets(
  vault: Vault,
  tenantId: string,
  skills: Skill[],
  setNames: Set<string>,
): Promise<Map<DeclaredSecret, string>> {
  const declarations = Map.groupBy(
    skills.flatMap((skill) => skill.secrets.map((declared) => ({ skill, declared }))),
    ({ declared }) => declared.name,
  );
  const reasons = new Map<DeclaredSecret, string>();
  for await (const batch of vault.summarize(tenantId, [...setNames], MAX_NAMED)) {
    const pairs = batch.flatMap((stored) =>
      (declarations.get(stored.name) ?? []).map((use) => ({ ...use, stored })),
    );
    await mapPaced(tenantId, pairs, ({ skill, declared, stored }) => {
      const reason = findReason(skill, declared, stored);
      if (reason) reasons.set(declared, reason);
    });
  }
  return reasons;
}
