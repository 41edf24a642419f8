// Where a skill's entry gets its files, and how they differ from the installed skill.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import {
  describePermissions,
  listFirst,
  MASK,
  normalizeToolName,
  type Bundle,
  type DeclaredSecret,
  type InstalledSkill,
  type MarketPreview,
  type MarketSkill,
  type SkillListing,
  type SkillSwitches,
} from '#shared/contracts';
import {
  bundleFromJson,
  joinConnector,
  listMaskedFiles,
  loadSkill,
  maskCredentials,
  pack,
  readSkillAt,
  summarizeContent,
} from '#shared/formats';
import type { Skillyard } from '#shared/sdk';
import { describeFields, listChangedFields, type PlanContext, type PlanOptions } from '../plan-context.js';
import type { Wanted } from '../schema.js';

export type SkillEntry = Wanted<'skills'>[number] & Wanted<'connectors'>[number];

/** What an entry stands for. Without `install`, the tenant has it already. */
export interface CheckedSkill {
  name: string;
  secrets: DeclaredSecret[];
  details: string[];
  install?: (switches: Required<SkillSwitches>) => Promise<InstalledSkill>;
}

export type FindInstalled = (name: string) => SkillListing | undefined;

const NO_LIMITS = { maxUnpackedBytes: Infinity, maxBundleFiles: Infinity };
const MAX_LISTED = 20;

export async function downloadFiles(client: Skillyard, { name, digest }: SkillListing): Promise<Bundle> {
  const files = await client.get('/v1/skills/{name}/versions/{digest}/files', { params: { name, digest } });
  return bundleFromJson(files, NO_LIMITS);
}

async function readBundle(entry: SkillEntry, { folder, limits }: PlanOptions): Promise<Bundle> {
  const { path, files, openapi, confined, enabled, repeatable, ...settings } = entry;
  const locate = (relative: string): string => {
    const location = resolve(folder, relative);
    if (!existsSync(location)) throw new Error(`there is no file or folder ${location}`);
    return location;
  };
  if (path) return readSkillAt(locate(path), limits);
  // Some formats name a skill after its folder.
  const wrap = (inner: string): string => (entry.name ? `${entry.name}/${inner}` : inner);
  if (files)
    return new Map([...bundleFromJson({ files }, limits)].map(([inner, bytes]) => [wrap(inner), bytes]));
  return joinConnector(
    settings,
    openapi ? { path: openapi, content: await readFile(locate(openapi)) } : undefined,
  );
}

function listSome(label: string, names: string[]): string[] {
  return names.length > 0 ? [`${label}: ${listFirst(names, MAX_LISTED)}`] : [];
}

function describeTools(before: SkillListing | undefined, after: InstalledSkill): string[] {
  const [old, wanted] = [
    new Set(before?.tools.map(({ name }) => name)),
    new Set(after.tools.map(({ name }) => name)),
  ];
  return [
    ...listSome('new tools', [...wanted.difference(old)]),
    ...listSome('dropped tools', [...old.difference(wanted)]),
  ];
}

/** `pendingSecrets` are the file's secrets. A server that needs any of them cannot be tried before they are set. */
export async function readFromFiles(
  planning: PlanContext,
  entry: SkillEntry,
  findInstalled: FindInstalled,
  pendingSecrets: string[],
): Promise<CheckedSkill> {
  const { client } = planning;
  const bundle = await readBundle(entry, planning.options);
  const { skill, files } = loadSkill(bundle);
  const [masked] = listMaskedFiles(skill, files);
  if (masked) throw new Error(`its ${masked} holds "${MASK}", where export left out a credential`);
  const toArchive = async (): Promise<Blob> => new Blob([await pack(bundle)]);
  const load = async (): Promise<InstalledSkill> =>
    client.post('/v1/skills/check', { body: await toArchive() });

  // A Python class shows its name only when it is loaded.
  let loaded = skill.name || entry.name ? undefined : await load();
  const name = skill.name || (loaded?.name ?? entry.name ?? '');
  const assertNamed = (actual: string): void => {
    if (normalizeToolName(actual) !== normalizeToolName(entry.name ?? actual))
      throw new Error(`its files name it ${actual}, not ${entry.name}`);
  };
  assertNamed(name);

  const current = findInstalled(name);
  const { confined = false } = entry;
  const details = current ? describeFields(current, { confined }) : [];
  if (current && !(await planning.matches({ kind: 'skill', name }, summarizeContent(skill, files)))) {
    const installed = summarizeContent(current, await downloadFiles(client, current));
    const changed = listChangedFields(installed, summarizeContent(skill, maskCredentials(skill, files)));
    details.push(...listSome('changed', changed.length > 0 ? changed : ['a credential']));
  }
  if (current && details.length === 0) return { name, secrets: current.secrets, details };

  const mustWait =
    skill.format === 'mcp' && skill.secrets.some((secret) => pendingSecrets.includes(secret.name));
  if (!mustWait) loaded ??= await load();
  if (loaded) assertNamed(loaded.name);
  return {
    name,
    secrets: (loaded ?? skill).secrets,
    details: [
      ...details,
      ...(loaded ? describeTools(current, loaded) : ['its server is contacted once its secrets are set']),
    ],
    install: async (switches) => client.installSkill(await toArchive(), { confined, ...switches }),
  };
}

/** A name stands for its highest version, and only the built-in registry can look up the id of another. */
async function previewVersion(client: Skillyard, name: string, version: string): Promise<MarketPreview> {
  const preview = (id: string): Promise<MarketPreview> =>
    client.post('/api/marketplace/preview', { body: { id } });
  const highest = await preview(name);
  if (highest.version === version) return highest;
  const item = await client
    .get('/api/v1/item/{ref}', { params: { ref: name }, query: { version } })
    .catch(() => undefined);
  const other = item && (await preview(item.id));
  if (other?.version === version) return other;
  throw new Error(`the marketplace offers ${name} ${highest.version}, and not ${version}`);
}

export async function readFromMarketplace(
  { client }: PlanContext,
  { name = '', marketplace: version = '', publisher }: SkillEntry,
  origins: MarketSkill[],
): Promise<CheckedSkill> {
  const origin = origins.find((skill) => normalizeToolName(skill.name) === normalizeToolName(name));
  if (origin?.version === version && origin.publisher === (publisher ?? origin.publisher))
    return { name, secrets: origin.secrets, details: [] };
  const preview = await previewVersion(client, name, version);
  if (preview.publisher !== (publisher ?? preview.publisher))
    throw new Error(`${name} ${version} is signed by ${preview.publisher}, not ${publisher}`);
  const reach = preview.changes?.added ?? [
    ...preview.permissions,
    ...preview.hosts.map((host) => `host:${host}`),
    ...preview.secrets.map((secret) => `secret:${secret.name}`),
  ];
  return {
    name,
    secrets: preview.secrets,
    details: [
      `version: ${preview.changes ? `${preview.changes.from_version} -> ` : ''}${version}, signed by ${preview.publisher}`,
      ...(reach.length > 0 ? [`it gains: ${describePermissions(reach)}`] : []),
    ],
    async install({ enabled, repeatable }) {
      // The first token may have expired behind slow installs.
      const { id, install_token, signature } = await client.post('/api/marketplace/preview', {
        body: { id: preview.id },
      });
      if (signature.sha256 !== preview.signature.sha256)
        throw new Error('its bundle has changed since the plan');
      return client.post('/api/marketplace/install', {
        body: { id, install_token },
        query: { enabled: String(enabled), repeatable: String(repeatable) },
      });
    },
  };
}
