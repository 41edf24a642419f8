import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { notFound, PLATFORM_TENANT, normalizeToolName, type Tool } from '#shared/contracts';
import { Database } from '#platform/database';
import { Caches, type Cache } from '#platform/redis';
import { ToolIndex, type ActiveSkill, type SkillVersion } from './tool-index.js';
import { ParsedSkills } from './parsed-skills.js';

/** An owner's enabled skills, and the folder versions that are shadowed by a skill of the same name. */
interface OwnerSkills {
  active: ActiveSkill[];
  hidden: SkillVersion[];
}

interface BuiltIndex {
  fingerprint: string;
  /** A reload during a long build waits for that build. */
  index: Promise<ToolIndex>;
  /** Keeps the shadowed skills in use too, so that a reload parses none again. */
  layers: OwnerSkills[];
}

/** The tools of each tenant. Own skills shadow shared skills, which shadow built-ins. */
@Injectable()
export class Catalog {
  private readonly builtins = new Map<string, Tool>();
  private readonly active: Cache<OwnerSkills>;
  private readonly indexes: Cache<ToolIndex>;
  private readonly lastBuilt = new LRUCache<string, BuiltIndex>({ max: 2000 });

  constructor(
    private readonly database: Database,
    private readonly parsedSkills: ParsedSkills,
    caches: Caches,
  ) {
    this.active = caches.create('active-skills', (owner) => this.loadActive(owner));
    this.indexes = caches.create('catalog', (tenantId) => this.build(tenantId));
  }

  /** Called while a process starts. */
  addBuiltin(tool: Tool): void {
    this.builtins.set(tool.id, tool);
  }

  builtin(id: string): Tool | undefined {
    return this.builtins.get(id);
  }

  forTenant(tenantId: string): Promise<ToolIndex> {
    return this.indexes.get(tenantId);
  }

  /** Any of a tenant's own stored versions, current or not. */
  version(tenantId: string, digest: string): Promise<SkillVersion> {
    return this.versionFor(tenantId, tenantId, digest);
  }

  /** For a version that may be shared. `reader` is the tenant that asks, as in `Database.readFor`. */
  async versionFor(reader: string, owner: string, digest: string): Promise<SkillVersion> {
    const skill = (await this.parsedSkills.get(owner, [digest], reader)).get(digest);
    if (!skill) throw notFound('skill version');
    return { owner, digest, skill };
  }

  /** Adds to each row the version that it names. */
  async withVersions<Row extends { digest: string }>(
    owner: string,
    rows: Row[],
    reader: string,
  ): Promise<(Row & SkillVersion)[]> {
    const skills = await this.parsedSkills.get(
      owner,
      rows.map(({ digest }) => digest),
      reader,
    );
    return rows.map((row) => {
      const skill = skills.get(row.digest);
      if (!skill) throw notFound('skill version');
      return { ...row, owner, skill };
    });
  }

  /** Call after a change to an owner's skills has committed. */
  changed(owner: string): void {
    this.active.invalidate(owner);
    this.indexes.invalidate(owner === PLATFORM_TENANT ? undefined : owner);
  }

  private async build(tenantId: string): Promise<ToolIndex> {
    const layers = await Promise.all([this.active.get(PLATFORM_TENANT), this.loadActive(tenantId)]);
    const all = layers.flatMap(({ active }) => active);
    const winners = new Set(
      new Map(all.map((active) => [normalizeToolName(active.skill.name), active])).values(),
    );
    const skills = [...winners];
    const hidden = [
      ...layers.flatMap((layer) => layer.hidden),
      ...all.filter((active) => !winners.has(active)),
    ];
    // Most reloads find nothing changed, and indexing ten thousand tools is not free.
    const fingerprint = skills
      .map(({ owner, digest, repeatable }) => owner + digest + String(repeatable))
      .concat(hidden.map(({ digest }) => digest))
      .join();
    const last = this.lastBuilt.get(tenantId);
    const index =
      last?.fingerprint === fingerprint
        ? last.index
        : ToolIndex.build(
            tenantId,
            [...this.builtins.values()],
            skills,
            hidden.map(({ skill }) => skill),
          );
    this.lastBuilt.set(tenantId, { fingerprint, index, layers });
    return index;
  }

  private async loadActive(owner: string): Promise<OwnerSkills> {
    const [active, sources] = await this.database.inTenant(
      owner,
      async (tx) =>
        [
          await tx.skill.findMany({
            where: { enabled: true },
            orderBy: { name: 'asc' },
            select: { digest: true, repeatable: true },
          }),
          await tx.skillSource.findMany({ where: { shadowed: true }, orderBy: { path: 'asc' } }),
        ] as const,
    );
    const hidden = sources.flatMap(({ digest }) => (digest ? { digest } : []));
    return {
      active: await this.withVersions(owner, active, owner),
      hidden: await this.withVersions(owner, hidden, owner),
    };
  }
}
