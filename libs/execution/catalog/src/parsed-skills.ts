import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { KIB, measureMemory, MIB, parseStored, Problem, type Bundle, type Skill } from '#shared/contracts';
import { Database, Prisma } from '#platform/database';
import { findLoaderVersion } from '#shared/formats';
import { isStorageOutage } from '#platform/storage';
import { log } from '#platform/telemetry';
import { mapPaced, OverrunError } from '#platform/process';
import { rereadSkillJson } from './bundle-reading.js';
import { SkillFiles, STORE_TIMEOUT_MS } from './skill-files.js';
import { measureSkill, parseSkill, storedSkill } from './stored-skill.js';

/** A version's installed dependencies are kept among its files, at a path that no bundle can hold. */
export const DEPENDENCIES = '.skillyard/dependencies.tar.gz';

/** Smaller skills are parsed in one step each, many to a turn. */
const SMALL_CHARS = 64 * KIB;

const SELECT_NEWEST_SKILL_JSON = `
SELECT v.digest, coalesce(r.loader, v.loader) AS "loaderVersion", coalesce(r.model, v.model) AS "skillJson"
FROM skill_versions v LEFT JOIN LATERAL (
  SELECT loader, model FROM skill_readings
  WHERE tenant_id = v.tenant_id AND digest = v.digest ORDER BY loader DESC LIMIT 1) r ON true
WHERE v.digest = ANY ($1)`;

interface StoredSkillRow {
  digest: string;
  loaderVersion: number;
  skillJson: string;
}

/** The parsed `Skill` of each stored version. A version parsed by an older loader is parsed again on first use. */
@Injectable()
export class ParsedSkills {
  private readonly cache = new LRUCache<string, Skill>({ maxSize: 128 * MIB });
  /** Finds a skill that has left the cache but is still in use, as by its tenant's catalog. */
  private readonly inUse = new LRUCache<string, WeakRef<Skill>>({
    maxSize: 200_000,
    sizeCalculation: () => 1,
  });
  private readonly loading = new Map<string, Promise<Skill>>();

  constructor(
    private readonly database: Database,
    private readonly skillFiles: SkillFiles,
  ) {}

  /** Keyed by digest. Unknown digests are left out. */
  async get(owner: string, digests: string[], reader: string): Promise<Map<string, Skill>> {
    const found = new Map<string, Skill>();
    for (const digest of digests) {
      const skill = this.find(owner + digest);
      if (skill) found.set(digest, skill);
    }
    const unread = digests.filter((digest) => !found.has(digest));
    if (unread.length === 0) return found;
    const rows = await this.database.queryInTenant<StoredSkillRow>(
      owner,
      SELECT_NEWEST_SKILL_JSON,
      [unread],
      reader,
    );
    await mapPaced(owner, rows, ({ digest, loaderVersion, skillJson }) => {
      if (skillJson.length > SMALL_CHARS) return;
      // Another request may have parsed it meanwhile.
      const known = this.find(owner + digest);
      const skill = known ?? parseStored(storedSkill, skillJson);
      if (known || loaderVersion >= findLoaderVersion(skill))
        found.set(digest, known ?? this.remember(owner + digest, skill, measureMemory(skill)));
    });
    for (const row of rows)
      if (!found.has(row.digest))
        found.set(row.digest, this.find(owner + row.digest) ?? (await this.loadOnce(owner, row)));
    return found;
  }

  files(owner: string, digest: string, reader: string): Promise<Bundle> {
    return this.skillFiles.read(owner, digest, Prisma.sql`path <> ${DEPENDENCIES}`, reader);
  }

  private find(key: string): Skill | undefined {
    return this.cache.get(key) ?? this.inUse.get(key)?.deref();
  }

  private remember(key: string, skill: Skill, size: number): Skill {
    this.cache.set(key, skill, { size });
    this.inUse.set(key, new WeakRef(skill));
    return skill;
  }

  private loadOnce(owner: string, row: StoredSkillRow): Promise<Skill> {
    const key = owner + row.digest;
    const skill = this.loading.get(key) ?? this.load(owner, row).finally(() => this.loading.delete(key));
    this.loading.set(key, skill);
    return skill;
  }

  private async load(owner: string, row: StoredSkillRow): Promise<Skill> {
    const stored = await parseSkill(owner, row.skillJson);
    const loaderVersion = findLoaderVersion(stored);
    const reread = row.loaderVersion < loaderVersion && (await this.reread(owner, row, loaderVersion));
    const skill = reread ? await parseSkill(owner, reread) : stored;
    return this.remember(owner + row.digest, skill, await measureSkill(owner, skill));
  }

  /** If the newer loader cannot read the files, the stored skill is kept. */
  private async reread(
    tenantId: string,
    { digest, skillJson: stored }: StoredSkillRow,
    loaderVersion: number,
  ): Promise<string | undefined> {
    const files = await this.files(tenantId, digest, tenantId).catch((error: unknown) => {
      // One version's files being out of reach must not take the tenant's whole catalog with it.
      if (!isStorageOutage(error) && !(error instanceof Problem && error.code === 'not_found')) throw error;
    });
    if (!files) return undefined;
    const skillJson = await rereadSkillJson(tenantId, stored, files).catch((err: unknown) => {
      if (err instanceof Problem && err.code === 'tenant_busy') throw err;
      log.warn({ err, tenantId, digest }, 'skill version not read again');
      // A refusal would only be repeated. Anything else is tried again by the next process.
      return err instanceof Problem || err instanceof OverrunError ? stored : undefined;
    });
    if (skillJson)
      await this.database.inTenant(
        tenantId,
        (tx) =>
          tx.skillReading.createMany({
            data: { tenantId, digest, loaderVersion, skillJson },
            skipDuplicates: true,
          }),
        STORE_TIMEOUT_MS,
      );
    return skillJson;
  }
}
