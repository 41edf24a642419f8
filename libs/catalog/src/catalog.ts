import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { notFound, PLATFORM_TENANT, toolKey, type Skill, type Tool } from '#contracts';
import { Database } from '#database';
import { Caches, type Cache } from '#redis';
import { ToolIndex, type ActiveSkill, type SkillVersion } from './tool-index.js';

/** What each tenant can call: its own skills, over the shared ones, over the built-ins. */
@Injectable()
export class Catalog {
  private readonly builtins = new Map<string, Tool>();
  private readonly active: Cache<ActiveSkill[]>;
  private readonly indexes: Cache<ToolIndex>;
  private readonly lastBuilt = new LRUCache<string, { fingerprint: string; index: ToolIndex }>({ max: 2000 });
  private readonly versions = new LRUCache<string, Skill>({ maxSize: 64 << 20 });

  constructor(
    private readonly database: Database,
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

  of(tenantId: string): Promise<ToolIndex> {
    return this.indexes.get(tenantId);
  }

  /** Any stored version, current or not. */
  async version(owner: string, digest: string): Promise<SkillVersion> {
    const skill = this.versions.get(owner + digest) ?? (await this.loadVersions(owner, [digest])).get(digest);
    if (!skill) throw notFound('skill version');
    return { owner, digest, skill };
  }

  /** Call after a change to an owner's skills has committed. */
  changed(owner: string): void {
    this.active.invalidate(owner);
    this.indexes.invalidate(owner === PLATFORM_TENANT ? undefined : owner);
  }

  private async build(tenantId: string): Promise<ToolIndex> {
    const layers = await Promise.all([this.active.get(PLATFORM_TENANT), this.loadActive(tenantId)]);
    const skills = [...new Map(layers.flat().map((active) => [toolKey(active.skill.name), active])).values()];
    // Most reloads find nothing changed, and indexing ten thousand tools is not free.
    const fingerprint = skills
      .map(({ owner, digest, repeatable }) => owner + digest + String(repeatable))
      .join();
    const last = this.lastBuilt.get(tenantId);
    if (last?.fingerprint === fingerprint) return last.index;
    const index = new ToolIndex([...this.builtins.values()], skills);
    this.lastBuilt.set(tenantId, { fingerprint, index });
    return index;
  }

  private async loadActive(owner: string): Promise<ActiveSkill[]> {
    const rows = await this.database.inTenant(owner, (tx) =>
      tx.skill.findMany({
        where: { enabled: true },
        orderBy: { name: 'asc' },
        select: { digest: true, repeatable: true },
      }),
    );
    const unread = rows.map(({ digest }) => digest).filter((digest) => !this.versions.has(owner + digest));
    if (unread.length > 0) await this.loadVersions(owner, unread);
    return Promise.all(
      rows.map(async ({ digest, repeatable }) => ({ ...(await this.version(owner, digest)), repeatable })),
    );
  }

  private async loadVersions(owner: string, digests: string[]): Promise<Map<string, Skill>> {
    const rows = await this.database.inTenant(owner, (tx) =>
      tx.skillVersion.findMany({ where: { digest: { in: digests } } }),
    );
    return new Map(
      rows.map(({ digest, model }) => {
        const skill = JSON.parse(model) as Skill;
        this.versions.set(owner + digest, skill, { size: model.length });
        return [digest, skill];
      }),
    );
  }
}
