import { Injectable } from '@nestjs/common';
import { PLATFORM_TENANT, type Bundle, type Skill, type SkillVersionInfo } from '#shared/contracts';
import { Database, Prisma, type Skill as SkillRow } from '#platform/database';
import { bundleDigest, findLoaderVersion } from '#shared/formats';
import { Catalog } from './catalog.js';
import { readVersion, serializeSkill } from './bundle-reading.js';
import { SkillFiles } from './skill-files.js';
import { findSkill, getSkill, listVersions } from './skill-rows.js';
import type { CatalogTool, SkillVersion } from './tool-index.js';
import { DEPENDENCIES, ParsedSkills } from './parsed-skills.js';

const MAX_PINNED = 10;

/** Who changes whose skills. The platform tenant's skills are shared by all. */
export interface Author {
  tenantId: string;
  actor: string;
  /** The tool whose call makes the change. Without one, a key acts as an admin. */
  tool?: CatalogTool;
}

/** A version that is ready to be stored. */
export interface NewVersion {
  digest: string;
  skill: Skill;
  files: Bundle;
  dependencies?: Uint8Array;
}

type CurrentSkill = SkillRow & SkillVersion;
type VersionKey = Pick<SkillVersion, 'owner' | 'digest'>;

/**
 * Stores immutable skill versions, and reads them. `SkillChanges` sets which is current. For a read of a shared
 * skill, `reader` is the tenant that asks, as in `Database.readFor`.
 */
@Injectable()
export class SkillStore {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly parsedSkills: ParsedSkills,
    private readonly skillFiles: SkillFiles,
  ) {}

  /** Reads a bundle for an owner. An API that an earlier loader named otherwise keeps the name that it is installed under. */
  async read(owner: string, bundle: Bundle): Promise<NewVersion> {
    const read = await readVersion(owner, bundle);
    const { name, format } = read.skill;
    if (format !== 'openapi' || (await this.current(owner, name))) return read;
    const installed = (await this.list(owner)).find(({ skill }) => skill.preferredName === name);
    return installed ? readVersion(owner, bundle, installed.name) : read;
  }

  async has({ owner, digest }: VersionKey): Promise<boolean> {
    return (await this.database.inTenant(owner, (tx) => tx.skillVersion.count({ where: { digest } }))) > 0;
  }

  /** Stores a version without making it current. */
  async add({ tenantId, actor }: Author, { digest, skill, files, dependencies }: NewVersion): Promise<void> {
    if (await this.has({ owner: tenantId, digest })) return;
    const contents = dependencies ? [...files, [DEPENDENCIES, dependencies] as const] : [...files];
    const row = {
      tenantId,
      digest,
      name: skill.name,
      skillJson: await serializeSkill(tenantId, skill),
      loaderVersion: findLoaderVersion(skill),
      createdBy: actor,
    };
    await this.skillFiles.write(row, new Map(contents));
  }

  /** A tenant's own skills, enabled or not, each with its current version. */
  list(tenantId: string): Promise<CurrentSkill[]> {
    return this.listFor(tenantId, tenantId);
  }

  listShared(reader: string): Promise<CurrentSkill[]> {
    return this.listFor(reader, PLATFORM_TENANT);
  }

  /** One of a tenant's own skills, enabled or not. */
  current(tenantId: string, name: string): Promise<CurrentSkill | undefined> {
    return this.currentFor(tenantId, tenantId, name);
  }

  currentShared(reader: string, name: string): Promise<CurrentSkill | undefined> {
    return this.currentFor(reader, PLATFORM_TENANT, name);
  }

  /** The digest of a version with the same files: the current version, or a recent version from this author. */
  async pinned(
    { tenantId: owner, actor }: Author,
    { skill, files }: NewVersion,
  ): Promise<string | undefined> {
    const candidates = await this.database.inTenant(owner, async (tx) => [
      await findSkill(tx, skill.name),
      ...(await tx.skillVersion.findMany({
        where: { name: skill.name, createdBy: actor },
        select: { digest: true },
        orderBy: { createdAt: 'desc' },
        take: MAX_PINNED,
      })),
    ]);
    const wanted = bundleDigest(files);
    for (const { digest } of candidates.filter((candidate) => candidate !== undefined))
      if (bundleDigest(await this.files({ owner, digest }, owner)) === wanted) return digest;
    return undefined;
  }

  /** Newest first. */
  versions(owner: string, name: string, reader: string): Promise<SkillVersionInfo[]> {
    return this.database.readFor(reader, owner, async (tx) => listVersions(tx, await getSkill(tx, name)));
  }

  files({ owner, digest }: VersionKey, reader: string): Promise<Bundle> {
    return this.parsedSkills.files(owner, digest, reader);
  }

  async paths({ owner, digest }: VersionKey, reader: string): Promise<string[]> {
    const rows = await this.database.readFor(reader, owner, (tx) =>
      tx.skillFile.findMany({
        where: { digest, position: 0, path: { not: DEPENDENCIES } },
        select: { path: true },
      }),
    );
    return rows.map(({ path }) => path).sort();
  }

  async file({ owner, digest }: VersionKey, path: string, reader: string): Promise<Uint8Array | undefined> {
    return (await this.skillFiles.read(owner, digest, Prisma.sql`path = ${path}`, reader)).get(path);
  }

  dependencies(version: VersionKey, reader: string): Promise<Uint8Array | undefined> {
    return this.file(version, DEPENDENCIES, reader);
  }

  private async listFor(reader: string, owner: string): Promise<CurrentSkill[]> {
    const rows = await this.database.readFor(reader, owner, (tx) =>
      tx.skill.findMany({ orderBy: { name: 'asc' } }),
    );
    return this.catalog.withVersions(owner, rows, reader);
  }

  private async currentFor(reader: string, owner: string, name: string): Promise<CurrentSkill | undefined> {
    const row = await this.database.readFor(reader, owner, (tx) => findSkill(tx, name));
    return row && { ...row, ...(await this.catalog.versionFor(reader, owner, row.digest)) };
  }
}
