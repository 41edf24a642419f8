import { Injectable } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import { Config } from '#platform/config';
import {
  notFound,
  PLATFORM_TENANT,
  Problem,
  normalizeToolName,
  type Bundle,
  type Skill,
  type SkillPatch,
  type SkillSwitches,
  type SkillVersionInfo,
} from '#shared/contracts';
import { Database, Prisma, type Skill as SkillRow, type Transaction } from '#platform/database';
import { TenantLimiter } from '#platform/process';
import { bundleDigest, findLoaderVersion } from '#shared/formats';
import { Catalog } from './catalog.js';
import { readVersion, serializeSkill } from './bundle-reading.js';
import { SkillFiles } from './skill-files.js';
import { assertRoom } from './skill-limits.js';
import type { CatalogTool, SkillVersion } from './tool-index.js';
import { DEPENDENCIES, ParsedSkills } from './parsed-skills.js';

const MAX_HISTORY = 100;
const MAX_PINNED = 10;
/** JSON's escapes for NUL and for half a surrogate pair, without their backslash. */
const ESCAPES_POSTGRES_REFUSES = String.raw`(?<=\\)u(0000|d[89a-f][0-9a-f]{2})`;
const MIN_DIGEST_PREFIX = 8;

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

export interface Activation {
  /** The version's path in a watched folder. */
  path?: string | null;
  /** If given, the only version that may be replaced; null for none. */
  base?: string | null;
  switches?: SkillSwitches;
  /** Writes that commit only with the activation. */
  record?: (tx: Transaction) => Promise<void>;
}

export function staleBase(name: string, base: string | null): Problem {
  return new Problem(
    'stale_base',
    base ? `${name} has changed since this draft was made.` : `A skill named ${name} already exists.`,
  );
}

type CurrentSkill = SkillRow & SkillVersion;
type VersionKey = Pick<SkillVersion, 'owner' | 'digest'>;

async function findSkill(tx: Transaction, name: string): Promise<SkillRow | undefined> {
  const [found] = await tx.$queryRaw<{ name: string }[]>`
    SELECT name FROM skills WHERE replace(name, '-', '_') = ${normalizeToolName(name)}`;
  return found && tx.skill.findFirstOrThrow({ where: { name: found.name } });
}

async function getSkill(tx: Transaction, name: string): Promise<SkillRow> {
  const row = await findSkill(tx, name);
  if (!row) throw notFound('skill of your own');
  return row;
}

/**
 * Immutable skill versions, and which of them is current. For a read of a shared skill, `reader` is the tenant
 * that asks, as in `Database.readFor`.
 */
@Injectable()
export class SkillStore {
  /** Each parses a version and checks that there is room for it, so a tenant's take turns. */
  private readonly activations = new TenantLimiter({
    what: 'changes of skills',
    perTenant: 1,
    maxWaiting: 1000,
  });

  constructor(
    private readonly config: Config,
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

  /** Makes a stored version the current one. Returns the skill's row as it was before. */
  activate(author: Author, digest: string, activation: Activation = {}): Promise<SkillRow | undefined> {
    return this.activations.run(author.tenantId, () => this.makeCurrent(author, digest, activation));
  }

  rollBack(author: Author, name: string, to?: string): Promise<void> {
    return this.activations.run(author.tenantId, () => this.makeEarlierCurrent(author, name, to));
  }

  private async makeCurrent(
    author: Author,
    digest: string,
    { path = null, base, switches, record }: Activation,
  ): Promise<SkillRow | undefined> {
    const { tenantId, actor: installedBy } = author;
    const { skill } = await this.catalog.version(tenantId, digest);
    const { name, version } = skill;
    await assertRoom(this.config, tenantId, await this.list(tenantId), skill);
    return this.change(author, async (tx) => {
      const row = await findSkill(tx, name);
      if (base !== undefined && ![base, digest].includes(row?.digest ?? null)) throw staleBase(name, base);
      await record?.(tx);
      const { enabled = row?.enabled ?? true, repeatable = row?.repeatable ?? false } = switches ?? {};
      if (row) {
        const history =
          row.digest === digest ? row.history : [...row.history, row.digest].slice(-MAX_HISTORY);
        await tx.skill.updateMany({
          where: { name: row.name },
          data: { name, digest, path, history, installedBy, enabled, repeatable },
        });
      } else
        await tx.skill.createMany({
          data: { tenantId, name, digest, path, installedBy, enabled, repeatable },
        });
      await recordAudit(tx, {
        ...author,
        action: 'skill.installed',
        details: { name, version, digest, path, ...switches },
      });
      return row;
    });
  }

  private async makeEarlierCurrent(author: Author, name: string, to?: string): Promise<void> {
    const { tenantId } = author;
    const wanted = await this.database.inTenant(tenantId, (tx) => findRollback(tx, name, to));
    const { skill } = await this.catalog.version(tenantId, wanted.digest);
    await assertRoom(this.config, tenantId, await this.list(tenantId), skill);
    await this.change(author, async (tx) => {
      const { row, digest } = await findRollback(tx, name, to);
      const history =
        to === undefined ? row.history.slice(0, -1) : [...row.history, row.digest].slice(-MAX_HISTORY);
      await tx.skill.updateMany({
        where: { name: row.name },
        data: { digest, history, installedBy: author.actor },
      });
      await recordAudit(tx, { ...author, action: 'skill.rolled_back', details: { name: row.name, digest } });
    });
  }

  async update(author: Author, name: string, { schedules, ...patch }: SkillPatch): Promise<void> {
    if (schedules !== undefined) return this.setSharedCrons(author, name, schedules, patch);
    await this.change(author, async (tx) => {
      const row = await getSkill(tx, name);
      const { enabled = row.enabled, repeatable = row.repeatable } = patch;
      await tx.skill.updateMany({ where: { name: row.name }, data: { enabled, repeatable } });
      await recordAudit(tx, { ...author, action: 'skill.updated', details: { name: row.name, ...patch } });
    });
  }

  /** The skill's versions stay, for the calls that were admitted under them. */
  async remove(author: Author, name: string): Promise<void> {
    await this.change(author, async (tx) => {
      const row = await getSkill(tx, name);
      await tx.skill.deleteMany({ where: { name: row.name } });
      await recordAudit(tx, { ...author, action: 'skill.removed', details: { name: row.name } });
    });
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

  private async setSharedCrons(
    author: Author,
    wanted: string,
    isOn: boolean,
    rest: SkillPatch,
  ): Promise<void> {
    const { tenantId, actor: turnedOnBy } = author;
    const shared = tenantId === PLATFORM_TENANT ? undefined : await this.currentShared(tenantId, wanted);
    if (!shared || Object.keys(rest).length > 0) {
      throw new Problem(
        'invalid_request',
        "A tenant sets schedules, and nothing else, on a shared skill. Its own skill's crons run while the skill is enabled.",
      );
    }
    const { name } = shared;
    await this.database.inTenant(tenantId, async (tx) => {
      if (isOn) {
        await tx.sharedSkillCrons.upsert({
          where: { tenantId_name: { tenantId, name } },
          create: { tenantId, name, turnedOnBy },
          update: { turnedOnBy, readDigest: null },
        });
      } else await tx.sharedSkillCrons.deleteMany({ where: { name } });
      await recordAudit(tx, { ...author, action: 'skill.updated', details: { name, schedules: isOn } });
    });
  }

  /** One change at a time per owner, since each reads the row that it rewrites. */
  private async change<Result>(
    { tenantId }: Author,
    work: (tx: Transaction) => Promise<Result>,
  ): Promise<Result> {
    const result = await this.database.inTenant(tenantId, async (tx) => {
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('skills'), hashtext(${tenantId}))`;
      return work(tx);
    });
    this.catalog.changed(tenantId);
    return result;
  }
}

async function findRollback(
  tx: Transaction,
  name: string,
  to?: string,
): Promise<{ row: SkillRow; digest: string }> {
  const row = await getSkill(tx, name);
  const digest = to === undefined ? row.history.at(-1) : pick(await listVersions(tx, row), to);
  if (!digest) throw new Problem('conflict', `${row.name} has no earlier version.`);
  return { row, digest };
}

async function listVersions(tx: Transaction, current: SkillRow): Promise<SkillVersionInfo[]> {
  // Stored skills can be megabytes each, so Postgres picks out the version.
  const rows = await tx.$queryRaw<{ digest: string; version: string; createdBy: string; createdAt: Date }[]>`
    SELECT digest, created_by AS "createdBy", created_at AS "createdAt",
      regexp_replace(model, ${ESCAPES_POSTGRES_REFUSES}, 'ufffd', 'g')::json ->> 'version' AS version
    FROM skill_versions WHERE name = ${current.name} OR digest = ANY(${[current.digest, ...current.history]})
    ORDER BY created_at DESC`;
  return rows.map(({ digest, version, createdBy, createdAt }) => ({
    digest,
    version,
    current: digest === current.digest,
    createdBy,
    createdAt: createdAt.toISOString(),
  }));
}

function pick(versions: SkillVersionInfo[], wanted: string): string {
  const [found, another] = versions.filter(
    ({ digest, version }) =>
      version === wanted || (wanted.length >= MIN_DIGEST_PREFIX && digest.startsWith(wanted)),
  );
  if (!found) throw notFound('version of this skill');
  if (another)
    throw new Problem('conflict', `Several versions are called ${wanted}. Name one by its digest.`);
  return found.digest;
}
