import { listDistinctSecrets, listNamedHosts } from '#features/authoring';
import type { NewVersion } from '#execution/catalog';
import { runPaced } from '#platform/process';
import {
  MAX_GATHERED_HOSTS,
  runsCode,
  shorten,
  type PermissionChanges,
  type Permissions,
  type Skill,
} from '#shared/contracts';

type Detail = Permissions['permission_details'][number];

const MAX_UNKNOWN_WORDS = 100;
const MAX_WORD_CHARS = 200;

/** FERAL's words for powers of its own host, which a sandbox does not have. */
const HOST_POWERS =
  'screen input_control camera vision messaging contacts calendar health_data smart_home hardware system_settings memory identity notifications autonomy llm browser commerce'.split(
    ' ',
  );

/** Permissions are derived from the skill's files, not from what the author declared. */
export function listPermissions(
  tenantId: string,
  version: Pick<NewVersion, 'skill' | 'files'>,
): Promise<Permissions> {
  return runPaced(tenantId, () => derivePermissions(version));
}

/** In their order. Of the words that mean nothing here, only the first are kept. */
function listClaimedWords({ permissions = [] }: Skill, known: Set<string>): string[] {
  const words = new Set<string>();
  const unknown = new Set<string>();
  for (const word of permissions) {
    if (known.has(word)) words.add(word);
    else if (unknown.size < MAX_UNKNOWN_WORDS) {
      const short = shorten(word, MAX_WORD_CHARS);
      unknown.add(short);
      words.add(short);
    }
  }
  return [...words];
}

/** The hosts and secrets are those that `limitToNamedHosts` leaves it. */
function derivePermissions(version: Pick<NewVersion, 'skill' | 'files'>): Permissions {
  const { skill } = version;
  const hosts = listNamedHosts(version).slice(0, MAX_GATHERED_HOSTS);
  const powers: [id: string, isHeld: unknown, label: string, description: string][] = [
    [
      'network',
      hosts.length,
      'Internet access',
      hosts.includes('*') ? 'Reaches any public host.' : `Reaches only ${hosts.join(', ')}.`,
    ],
    ['tcp', skill.tcp?.length, 'TCP connections', `Opens ${skill.tcp?.join(', ') ?? ''} with a socket.`],
    ['code_execution', runsCode(skill), 'Runs code', 'Runs its own code, in a sandbox.'],
    ['filesystem', runsCode(skill), 'Workspace files', "Reads and writes its caller's workspace."],
    ['scheduling', skill.crons?.length, 'Runs on a schedule', 'Calls its own tools at set times.'],
    [
      'tools',
      skill.format === 'sequence' ||
        skill.format === 'program' ||
        skill.tools.some(({ binding }) => 'callsTools' in binding),
      'Calls other tools',
      "Calls other tools with its caller's rights, and so reaches what they do.",
    ],
  ];
  const held = powers.flatMap(([id, isHeld, label, description]): Detail[] =>
    isHeld ? [{ id, label, description, known: true }] : [],
  );
  const known = new Set([...HOST_POWERS, ...powers.map(([id]) => id)]);
  const claimed = listClaimedWords(skill, known)
    .filter((word) => !held.some(({ id }) => id === word))
    .map((id): Detail => ({
      id,
      label: id,
      description: 'Its author asks for this. It grants nothing here.',
      known: known.has(id),
    }));
  const details = [...held, ...claimed];
  return {
    permissions: details.map(({ id }) => id),
    permission_details: details,
    hosts,
    secrets: listDistinctSecrets(skill),
  };
}

/** `hosts` does not show an address that the skill could reach on the web already. */
type Reach = Permissions & Pick<Skill, 'tcp'>;

function flattenPermissions({ permissions, hosts, tcp = [], secrets }: Reach): string[] {
  return [
    ...permissions,
    ...hosts.map((host) => `host:${host}`),
    ...tcp.map((address) => `tcp:${address}`),
    ...secrets.map(({ name }) => `secret:${name}`),
  ];
}

/** For the secrets that both have. The skill may have reached such a host already, but without the secret. */
function listNewSecretHosts(before: Reach, after: Reach): string[] {
  const hostsByName = new Map(before.secrets.map(({ name, hosts }) => [name, new Set(hosts)]));
  return after.secrets.flatMap(({ name, hosts }) => {
    const had = hostsByName.get(name) ?? new Set(hosts);
    return hosts.filter((host) => !had.has(host)).map((host) => `secret:${name}@${host}`);
  });
}

export function changesBetween(before: Reach, after: Reach): Omit<PermissionChanges, 'from_version'> {
  const [had, has] = [new Set(flattenPermissions(before)), new Set(flattenPermissions(after))];
  return {
    added: [...[...has].filter((atom) => !had.has(atom)), ...listNewSecretHosts(before, after)],
    removed: [...[...had].filter((atom) => !has.has(atom)), ...listNewSecretHosts(after, before)],
  };
}
