import { Injectable } from '@nestjs/common';
import {
  Catalog,
  readVersion,
  SkillChanges,
  SkillStore,
  type Activation,
  type Author,
  type NewVersion,
  type SkillVersion,
} from '#execution/catalog';
import {
  actorName,
  findActorKey,
  Problem,
  publicName,
  type Bundle,
  type InstallEffects,
  type InstalledSkill,
  type InstallResult,
  type Principal,
} from '#shared/contracts';
import { checkHostPatterns } from '#platform/egress';
import { mapPaced, runPaced } from '#platform/process';
import { Keys } from '#security/identity';
import { Policies } from '#security/policy';
import { DraftSteps } from './draft-steps.js';
import { EnvironmentKeys } from './environment-keys.js';
import { Inspector } from './inspector.js';
import { limitToNamedHosts, hostLimitedDigest } from './named-hosts.js';

export function toAuthor(principal: Principal): Author {
  return { tenantId: principal.tenantId, actor: actorName(principal) };
}

function summarizeSkill({ skill, digest }: Pick<SkillVersion, 'skill' | 'digest'>): InstalledSkill {
  const { name, version, format, description, secrets, tcp, warnings } = skill;
  const tools = skill.tools.map((tool) => ({
    name: publicName(skill, tool),
    tier: tool.tier,
    description: tool.description,
    unavailable: tool.unavailable,
  }));
  const unlistedTools = skill.unlistedTools?.map((tool) => ({
    name: `${name}__${tool.id}`,
    tier: tool.tier,
    description: tool.description,
  }));
  return { name, version, digest, format, description, tools, unlistedTools, secrets, tcp, warnings };
}

export interface PrepareOptions {
  /** The skill gets only the hosts and secrets that its files name. */
  confined?: boolean;
  /** The name for an API, in place of the one from its title. */
  name?: string;
  /** A connector with unchanged files keeps its tools, and its server is not asked. */
  pinned?: boolean;
  /** For an import's files: the packages that they name are stored with exact versions. */
  pinsPackages?: boolean;
  /** Throws to refuse the version, before it is stored and can be rolled back to. */
  veto?: (version: NewVersion) => Promise<void>;
}

export type InstallOptions = PrepareOptions & Pick<Activation, 'switches'>;

/** The one path that every skill takes into the catalog, whatever its origin. */
@Injectable()
export class Installer {
  constructor(
    private readonly catalog: Catalog,
    private readonly store: SkillStore,
    private readonly changes: SkillChanges,
    private readonly inspector: Inspector,
    private readonly environmentKeys: EnvironmentKeys,
    private readonly steps: DraftSteps,
    private readonly keys: Keys,
    private readonly policies: Policies,
  ) {}

  /** The operator's skills are shared by all tenants. */
  async install(
    principal: Principal,
    bundle: Bundle,
    { switches, ...preparation }: InstallOptions = {},
  ): Promise<InstallResult> {
    const author = toAuthor(principal);
    const version = await this.prepare(author, bundle, preparation);
    const summary = await this.summarize(author.tenantId, version);
    return { ...summary, ...(await this.activate(author, version.digest, { switches })) };
  }

  /** `summarizeSkill`, with warnings of steps that would fail now and of hosts that match nothing. */
  async summarize(
    tenantId: string,
    version: Pick<SkillVersion, 'skill' | 'digest'>,
  ): Promise<InstalledSkill> {
    const { skill } = version;
    const warnings = [
      ...skill.warnings,
      ...(await this.steps.checkSkill(tenantId, skill)).warnings,
      ...(
        await mapPaced(tenantId, skill.secrets, ({ name, hosts }) =>
          checkHostPatterns(`The secret ${name}`, hosts),
        )
      ).flat(),
    ];
    return { ...summarizeSkill(version), warnings };
  }

  /** The first half of an install: stores the version. A stored version is not loaded again. */
  async prepare(
    author: Author,
    bundle: Bundle,
    { confined = false, pinned = false, pinsPackages, name, veto }: PrepareOptions = {},
  ): Promise<SkillVersion> {
    const owner = author.tenantId;
    const versionFromFiles = await (name ? readVersion(owner, bundle, name) : this.store.read(owner, bundle));
    const pinnedDigest =
      pinned &&
      versionFromFiles.skill.discovery?.volatile &&
      (await this.store.pinned(author, versionFromFiles));
    const digest = pinnedDigest || (confined ? hostLimitedDigest(versionFromFiles) : versionFromFiles.digest);
    if (await this.store.has({ owner, digest })) {
      const stored = await this.catalog.version(owner, digest);
      await veto?.({ ...stored, files: versionFromFiles.files });
      return stored;
    }
    const versionAfterDiscovery = await this.inspector.complete(owner, versionFromFiles, pinsPackages);
    const version = confined
      ? await runPaced(owner, () => limitToNamedHosts(versionAfterDiscovery, versionFromFiles))
      : versionAfterDiscovery;
    await veto?.(version);
    await this.store.add(author, version);
    return this.catalog.version(owner, version.digest);
  }

  /** The second half of an install: makes the version current. */
  async activate(author: Author, digest: string, activation?: Activation): Promise<InstallEffects> {
    await this.assertMayInstall(author);
    const before = await this.changes.activate(author, digest, activation);
    await this.environmentKeys.adopt();
    const enabled = activation?.switches?.enabled ?? before?.enabled ?? true;
    if (!before) return { replaced: null, enabled };
    const { version, format } = (await this.catalog.version(author.tenantId, before.digest)).skill;
    return { replaced: { version, digest: before.digest, format }, enabled };
  }

  /** An install may take minutes, in which its key may be revoked or lose rights. */
  async assertMayInstall(author: Author): Promise<void> {
    const principal = await this.assertMayDraft(author);
    if (principal && author.tool && principal.user !== null)
      throw new Problem('forbidden', 'The key has lost the right to install skills.');
  }

  /** The author's key must still work, and may still call the author's tool or, with no tool, be an admin's. Returns it, if there is one. */
  async assertMayDraft({ tenantId, actor, tool }: Author): Promise<Principal | undefined> {
    const keyId = findActorKey(actor);
    if (!keyId) return undefined;
    const principal = await this.keys.getCurrent(tenantId, keyId);
    const isAllowed = tool
      ? (await this.policies.evaluator(tenantId)).isWithinRights(principal, tool)
      : principal.role === 'admin';
    if (!isAllowed) throw new Problem('forbidden', 'The key has lost the right to change skills.');
    return principal;
  }

  /** The hosts written in the files of the skills that declare a secret. */
  async declaredHosts(tenantId: string, secretName: string): Promise<string[]> {
    return (await this.catalog.forTenant(tenantId)).declaredHosts(secretName) ?? [];
  }
}
