import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Installer, findWideningIds, type InstallOptions } from '#features/authoring';
import {
  bundleReads,
  Catalog,
  SkillChanges,
  SkillStore,
  type Author,
  type NewVersion,
} from '#execution/catalog';
import { Config } from '#platform/config';
import { pageReads } from '#platform/database';
import { mapPaced, TenantLimiter } from '#platform/process';
import {
  compareVersions,
  notFound,
  parseStored,
  permissionsSchema,
  Problem,
  runsCode,
  normalizeToolName,
  type MarketInstall,
  type MarketPreview,
  type MarketSkill,
  type MarketUpdate,
  type PermissionChanges,
  type Permissions,
  type SignedItem,
} from '#shared/contracts';
import { hasDependencies, isSignedBy } from '#shared/formats';
import { asBadBundle, assertNamed, openArchive } from './archives.js';
import { InstallTokens, previewRequired, TOKEN_SECONDS } from './install-tokens.js';
import { changesBetween, listPermissions } from './permissions.js';
import { Pins, checkSignature } from './pins.js';
import { BuiltinRegistry } from './registry/builtin-registry.js';
import { Registry, registryReads } from './registry/registry.js';

function assertSigned(item: SignedItem, archive: Uint8Array): void {
  const isIntact = hash('sha256', archive) === item.sha256;
  if (isIntact && isSignedBy(archive, item.signature_b64, item.publisher_pubkey)) return;
  const fault = isIntact
    ? "The signature is not the publisher's."
    : 'The bundle does not have the SHA-256 that the registry lists.';
  throw new Problem('bad_signature', fault, { signature: checkSignature(item, fault) });
}

function assertNothingAdded({ version }: SignedItem, changes: PermissionChanges | null): void {
  if (!changes?.added.length) return;
  const { message } = previewRequired(`Version ${version} also asks for ${changes.added.join(', ')}.`);
  throw new Problem('preview_required', message, { changes });
}

/** Installs from the registry in two steps, so that nothing arrives before its permissions were shown. */
@Injectable()
export class Marketplace {
  /** Each holds an archive and its unpacked files. */
  private readonly openArchives = new TenantLimiter({
    what: 'previews and installs',
    perTenant: 4,
    maxWaiting: 500,
  });

  constructor(
    private readonly config: Config,
    private readonly builtin: BuiltinRegistry,
    private readonly catalog: Catalog,
    private readonly installer: Installer,
    private readonly pins: Pins,
    private readonly registry: Registry,
    private readonly skillChanges: SkillChanges,
    private readonly store: SkillStore,
    private readonly tokens: InstallTokens,
  ) {}

  preview(tenantId: string, ref: string): Promise<MarketPreview> {
    return this.openArchives.run(tenantId, () => this.readPreview(tenantId, ref));
  }

  install(
    author: Author,
    ref: string,
    token: unknown,
    options: Pick<InstallOptions, 'veto' | 'switches'> = {},
  ): Promise<MarketInstall> {
    return this.openArchives.run(author.tenantId, () => this.installPreviewed(author, ref, token, options));
  }

  private async readPreview(tenantId: string, ref: string): Promise<MarketPreview> {
    const item = await registryReads.run(tenantId, () => this.registry.item(ref));
    const archive = await registryReads.run(tenantId, () => this.registry.download(item, 'look'));
    assertSigned(item, archive);
    await this.pins.check(tenantId, item);
    const read = await openArchive(tenantId, archive, item.name, this.config);
    const permissions = await listPermissions(tenantId, read);
    const { id, name, version, publisher } = item;
    const changes = await bundleReads.run(tenantId, () => this.changesTo(tenantId, name, permissions, read));
    return {
      success: true,
      kind: 'skill',
      id,
      name,
      version,
      description: read.skill.description || item.description,
      publisher,
      ...permissions,
      permissions_source: 'bundle',
      changes,
      warnings: await this.findWarnings(tenantId, item, read, changes?.from_version),
      signature: checkSignature(item),
      install_token: await this.tokens.issue(tenantId, ref, item),
      expires_in: TOKEN_SECONDS,
    };
  }

  private async installPreviewed(
    author: Author,
    ref: string,
    token: unknown,
    { veto, switches }: Pick<InstallOptions, 'veto' | 'switches'>,
  ): Promise<MarketInstall> {
    const item = await this.tokens.consume(author.tenantId, ref, token);
    const archive = await registryReads.run(author.tenantId, () => this.registry.download(item, 'install'));
    if (hash('sha256', archive) !== item.sha256)
      throw previewRequired('The bundle has changed since its preview.');
    const read = await openArchive(author.tenantId, archive, item.name, this.config);
    const version = await this.installer
      .prepare(author, read.bundle, {
        confined: true,
        name: read.skill.name,
        veto: async (loaded) => {
          assertNamed(item.name, loaded.skill.name);
          await this.pins.check(author.tenantId, item);
          await veto?.(loaded);
        },
      })
      .catch(asBadBundle);
    const permissions = await listPermissions(author.tenantId, read);
    const effects = await this.installer.activate(author, version.digest, {
      switches,
      record: (tx) => this.pins.record(tx, author, item, version.digest, permissions),
    });
    return {
      success: true,
      skill_id: version.skill.name,
      ...(await this.installer.summarize(author.tenantId, version)),
      ...effects,
      hosts: permissions.hosts,
    };
  }

  /** Without a token, only a version that asks for nothing more is installed. */
  async update(author: Author, name: string, token: unknown): Promise<MarketUpdate> {
    const { tenantId } = author;
    const { skill_id, version } = await this.installedAs(tenantId, name);
    const latest = await registryReads.run(tenantId, () => this.registry.item(name));
    if (compareVersions(latest.version, version) <= 0)
      return { success: true, skill_id, version, updated: false, changes: null };
    const preview = await this.preview(tenantId, name);
    const { changes } = preview;
    let installed: MarketInstall;
    if (token === undefined) {
      assertNothingAdded(latest, changes);
      // A Python class shows its tiers and approvals only once it is loaded.
      installed = await this.install(author, name, preview.install_token, {
        veto: async (loaded) =>
          assertNothingAdded(
            latest,
            await bundleReads.run(tenantId, () => this.changesTo(tenantId, name, preview, loaded)),
          ),
      });
    } else installed = await this.install(author, name, token);
    return {
      success: true,
      skill_id,
      version: (await this.installedAs(author.tenantId, name)).version,
      updated: true,
      changes,
      warnings: installed.warnings,
    };
  }

  async uninstall(author: Author, name: string): Promise<void> {
    await this.skillChanges.remove(author, (await this.installedAs(author.tenantId, name)).name);
  }

  /** The tenant's skills whose current version came from a registry. */
  installed(tenantId: string): Promise<MarketSkill[]> {
    return pageReads.run(tenantId, () => this.readInstalled(tenantId));
  }

  private async readInstalled(tenantId: string): Promise<MarketSkill[]> {
    const [skills, origins] = await Promise.all([this.store.list(tenantId), this.pins.origins(tenantId)]);
    const found = await mapPaced(tenantId, skills, ({ digest, skill: { name, description } }) => {
      const origin = origins.get(digest);
      if (!origin) return undefined;
      const { version, publisher, publicKey, sha256, createdAt, permissions } = origin;
      return {
        skill_id: name,
        name,
        version,
        description,
        publisher,
        publisher_key: publicKey,
        sha256,
        installed_at: createdAt.toISOString(),
        ...parseStored(permissionsSchema, permissions),
        withdrawn: origin.isUnlisted,
      };
    });
    const installed = found.filter((skill) => skill !== undefined);
    const withdrawn = await registryReads.run(tenantId, () => this.builtin.findWithdrawn(installed));
    return installed.map((skill) => ({ ...skill, withdrawn: skill.withdrawn || withdrawn.includes(skill) }));
  }

  private async installedAs(tenantId: string, name: string): Promise<MarketSkill> {
    const found = (await this.installed(tenantId)).find(
      (skill) => normalizeToolName(skill.name) === normalizeToolName(name),
    );
    if (!found) throw notFound('skill from the marketplace');
    return found;
  }

  private async changesTo(
    tenantId: string,
    name: string,
    permissions: Permissions,
    next: NewVersion,
  ): Promise<PermissionChanges | null> {
    const current = await this.store.current(tenantId, name);
    if (!current) return null;
    const origin = (await this.pins.origins(tenantId)).get(current.digest);
    const installed = { skill: current.skill, files: await this.store.files(current, tenantId) };
    const before = origin
      ? parseStored(permissionsSchema, origin.permissions)
      : await listPermissions(tenantId, installed);
    const { added, removed } = changesBetween(
      { ...before, tcp: current.skill.tcp },
      { ...permissions, tcp: next.skill.tcp },
    );
    return {
      from_version: origin?.version ?? current.skill.version,
      added: [...added, ...(await findWideningIds(tenantId, installed, next))],
      removed,
    };
  }

  private async findWarnings(
    tenantId: string,
    { name, version }: SignedItem,
    { skill, files }: NewVersion,
    current: string | undefined,
  ): Promise<string[]> {
    const index = await this.catalog.forTenant(tenantId);
    const isTaken =
      index.find(name) ??
      index.skills.find((other) => normalizeToolName(other.skill.name) === normalizeToolName(name));
    return [
      isTaken && `It takes the place of the ${name} that you have now.`,
      current && compareVersions(version, current) < 0 && `It is older than your version, ${current}.`,
      isTaken &&
        skill.tools.length === 0 &&
        'Its tools show only once it is loaded, so their tiers and approvals may differ.',
      skill.name &&
        skill.version !== version &&
        `It is listed as ${version}, but its files say ${skill.version}.`,
      runsCode(skill) &&
        hasDependencies(files) &&
        'Any packages that it lists are downloaded at install, and are not signed.',
      ...skill.secrets.map(
        ({ name }) => index.declaredHosts(name) && `It uses the secret ${name}, as an installed skill does.`,
      ),
      ...skill.warnings,
    ].filter((warning): warning is string => Boolean(warning));
  }
}
