import { listNamedHosts } from '#features/authoring';
import type { NewVersion } from '#execution/catalog';
import { runsCode, type PermissionChanges, type Permissions, type Skill } from '#shared/contracts';

type Detail = Permissions['permission_details'][number];

/** FERAL's words for powers of its own host, which a sandbox does not have. */
const HOST_POWERS =
  'screen input_control camera vision messaging contacts calendar health_data smart_home hardware system_settings memory identity notifications autonomy llm browser commerce'.split(
    ' ',
  );

/** Permissions are derived from the skill's files, not from what the author declared. */
export function listPermissions(version: Pick<NewVersion, 'skill' | 'files'>): Permissions {
  const { skill } = version;
  const hosts = listNamedHosts(version);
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
  const claimed = [...new Set(skill.permissions)]
    .filter((word) => !held.some(({ id }) => id === word))
    .map((id): Detail => ({
      id,
      label: id,
      description: 'Its author asks for this. It grants nothing here.',
      known: HOST_POWERS.includes(id) || powers.some(([power]) => power === id),
    }));
  const details = [...held, ...claimed];
  return {
    permissions: details.map(({ id }) => id),
    permission_details: details,
    hosts,
    secrets: skill.secrets,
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
