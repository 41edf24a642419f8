import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { measureMemory, MIB, parseStored, Problem, type Bundle, type Skill } from '#shared/contracts';
import { Database, Prisma } from '#platform/database';
import { findLoaderVersion, type rereadSkill } from '#shared/formats';
import { isStorageOutage } from '#platform/storage';
import { log } from '#platform/telemetry';
import { mapPaced, OverrunError, runInThread, runPaced, type JobFor } from '#platform/process';
import { SkillFiles, STORE_TIMEOUT_MS } from './skill-files.js';
import { storedSkill } from './stored-skill.js';

/** A version's installed dependencies are kept among its files, at a path that no bundle can hold. */
export const DEPENDENCIES = '.skillyard/dependencies.tar.gz';

const REREAD: JobFor<typeof rereadSkill> = {
  module: 'dist/libs/shared/formats/src/reread.js',
  name: 'rereadSkill',
  timeoutMs: 120_000,
};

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
  private readonly rereading = new Map<string, Promise<string>>();

  constructor(
    private readonly database: Database,
    private readonly skillFiles: SkillFiles,
  ) {}

  /** Keyed by digest. Unknown digests are left out. */
  async get(owner: string, digests: string[]): Promise<Map<string, Skill>> {
    const found = new Map<string, Skill>();
    for (const digest of digests) {
      const skill = this.find(owner + digest);
      if (skill) found.set(digest, skill);
    }
    const unread = digests.filter((digest) => !found.has(digest));
    if (unread.length === 0) return found;
    const rows = await this.database.queryInTenant<StoredSkillRow>(owner, SELECT_NEWEST_SKILL_JSON, [unread]);
    const outdated: { digest: string; stored: Skill }[] = [];
    await mapPaced(owner, rows, ({ digest, loaderVersion, skillJson }) => {
      // Another request may have parsed it meanwhile.
      const known = this.find(owner + digest);
      const skill = known ?? parseStored(storedSkill, skillJson);
      if (!known && loaderVersion < findLoaderVersion(skill)) outdated.push({ digest, stored: skill });
      else found.set(digest, known ?? this.remember(owner + digest, skill));
    });
    for (const { digest, stored } of outdated) {
      const skillJson = await this.rereadOnce(owner, digest, stored);
      const parse = (): Skill =>
        this.find(owner + digest) ?? this.remember(owner + digest, parseStored(storedSkill, skillJson));
      found.set(digest, await runPaced(owner, parse));
    }
    return found;
  }

  files(owner: string, digest: string): Promise<Bundle> {
    return this.skillFiles.read(owner, digest, Prisma.sql`path <> ${DEPENDENCIES}`);
  }

  private find(key: string): Skill | undefined {
    return this.cache.get(key) ?? this.inUse.get(key)?.deref();
  }

  private remember(key: string, skill: Skill): Skill {
    this.cache.set(key, skill, { size: measureMemory(skill) });
    this.inUse.set(key, new WeakRef(skill));
    return skill;
  }

  private rereadOnce(owner: string, digest: string, stored: Skill): Promise<string> {
    const key = owner + digest;
    const skillJson =
      this.rereading.get(key) ?? this.reread(owner, digest, stored).finally(() => this.rereading.delete(key));
    this.rereading.set(key, skillJson);
    return skillJson;
  }

  /** If the newer loader cannot read the files, the stored skill is kept. */
  private async reread(tenantId: string, digest: string, stored: Skill): Promise<string> {
    const files = await this.files(tenantId, digest).catch((error: unknown) => {
      // One version's files being out of reach must not take the tenant's whole catalog with it.
      if (!isStorageOutage(error) && !(error instanceof Problem && error.code === 'not_found')) throw error;
    });
    if (!files) return runPaced(tenantId, () => JSON.stringify(stored));
    const skill = await runInThread(REREAD, tenantId, { stored, files }).catch((err: unknown) => {
      if (err instanceof Problem && err.code === 'tenant_busy') throw err;
      log.warn({ err, tenantId, digest }, 'skill version not read again');
      // A refusal would only be repeated. Anything else is tried again by the next process.
      return err instanceof Problem || err instanceof OverrunError ? stored : undefined;
    });
    const skillJson = await runPaced(tenantId, () => JSON.stringify(skill ?? stored));
    const data = { tenantId, digest, loaderVersion: findLoaderVersion(stored), skillJson };
    if (skill)
      await this.database.inTenant(
        tenantId,
        (tx) => tx.skillReading.createMany({ data, skipDuplicates: true }),
        STORE_TIMEOUT_MS,
      );
    return skillJson;
  }
}
