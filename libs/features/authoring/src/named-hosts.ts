import type { NewVersion } from '#execution/catalog';
import {
  bundleDigest,
  codeFiles,
  decodeText,
  filterFiles,
  findCommands,
  findHosts,
  parseHost,
  truncateForSearch,
  type File,
} from '#shared/formats';
import {
  MAX_GATHERED_HOSTS,
  runsCode,
  authAlternatives,
  type Binding,
  type Bundle,
  type HttpBinding,
} from '#shared/contracts';
import { listDistinctSecrets } from './distinct-secrets.js';

const ANY_HOST = '*';

/** AssemblyScript keeps its text as UTF-16. */
const stripNullBytes = ({ path, content }: File): File => ({
  path,
  content: content.filter((byte) => byte !== 0),
});

const findCommandFiles = (files: Bundle): File[] =>
  truncateForSearch(filterFiles(files, /^SKILL\.md$/i)).map(({ path, content }) => ({
    path,
    content: Buffer.from(findCommands(decodeText(content)).join('\n')),
  }));

function listBindingHosts(binding: Binding): string[] {
  // A command fetches its own code, so its files say nothing of where it goes.
  if (binding.runtime === 'mcp-stdio') return [ANY_HOST];
  if (!['http', 'mcp'].includes(binding.runtime)) return [];
  const request = binding as HttpBinding;
  const tokenUrls = authAlternatives(request)
    .flat()
    .flatMap((auth) => (auth.type === 'oauth2' ? auth.tokenUrl : []));
  return [request.url, ...tokenUrls].map((url) => parseHost(url) ?? ANY_HOST);
}

/** The hosts that a skill's files name. A skill that asks for the network and names no host gets any host. */
export function listNamedHosts({ skill, files }: Pick<NewVersion, 'skill' | 'files'>): string[] {
  const filesToSearch = runsCode(skill)
    ? [
        ...codeFiles(files),
        ...(skill.format === 'agent-skill' ? findCommandFiles(files) : []),
        ...truncateForSearch(filterFiles(files, /\.wasm$/i)).map(stripNullBytes),
      ]
    : [];
  const hosts = new Set([
    ...[...skill.tools, ...(skill.discovery ? [skill.discovery] : [])].flatMap(({ binding }) =>
      listBindingHosts(binding),
    ),
    ...skill.secrets.flatMap((secret) => secret.hosts),
    ...(skill.tcp ?? []),
    ...findHosts(filesToSearch),
  ]);
  const wantsAnyHost =
    hosts.has(ANY_HOST) || (hosts.size === 0 && runsCode(skill) && skill.permissions?.includes('network'));
  return wantsAnyHost ? [ANY_HOST] : [...hosts].sort();
}

/** The same files are two versions: one that `limitToNamedHosts` has limited, and one that it has not. */
export const hostLimitedDigest = ({ files, digest }: NewVersion): string =>
  bundleDigest(files, `confined ${digest}`);

/** Limits a version to the hosts and secrets that its files showed before any code ran. */
export function limitToNamedHosts(
  versionAfterDiscovery: NewVersion,
  versionFromFiles: NewVersion,
): NewVersion {
  const { skill } = versionAfterDiscovery;
  const secrets = listDistinctSecrets(versionFromFiles.skill);
  const hosts = listNamedHosts(versionFromFiles);
  const hostWarnings =
    hosts.length > MAX_GATHERED_HOSTS
      ? [
          `It names ${hosts.length} hosts, and may reach only the first ${MAX_GATHERED_HOSTS} in alphabetical order.`,
        ]
      : [];
  const withheldSecretWarnings = skill.secrets
    .filter(({ name }) => !secrets.some((secretInFiles) => secretInFiles.name === name))
    .map(({ name }) => `It does not get the secret ${name}, which its files do not show.`);
  return {
    ...versionAfterDiscovery,
    digest: hostLimitedDigest(versionAfterDiscovery),
    skill: {
      ...skill,
      onlyHosts: hosts.slice(0, MAX_GATHERED_HOSTS),
      crons: versionFromFiles.skill.crons,
      secrets,
      warnings: [...skill.warnings, ...withheldSecretWarnings, ...hostWarnings],
    },
  };
}
