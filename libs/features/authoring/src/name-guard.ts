import { Injectable } from '@nestjs/common';
import { Catalog, SkillStore, staleBase } from '#execution/catalog';
import { Problem, publicName, normalizeToolName, type Skill } from '#shared/contracts';

/** Refuses a model-written skill that would shadow a built-in or another skill. Only an admin may do that. */
@Injectable()
export class NameGuard {
  constructor(
    private readonly catalog: Catalog,
    private readonly store: SkillStore,
  ) {}

  /** `base` is the version being changed, whose names may be kept. */
  async assertFree(tenantId: string, skill: Skill, base?: Skill): Promise<void> {
    if (!base && (await this.store.current(tenantId, skill.name))) throw staleBase(skill.name, null);
    if (!base && (await this.store.currentShared(tenantId, skill.name)))
      throw new Problem('conflict', `${skill.name} is the name of a shared skill. Choose another.`);
    const index = await this.catalog.forTenant(tenantId);
    const kept = new Set(base?.tools.map((tool) => normalizeToolName(publicName(base, tool))));
    const taken = skill.tools
      .map((tool) => publicName(skill, tool))
      .find((name) => {
        const holder = !kept.has(normalizeToolName(name)) && index.find(name);
        return holder && !(base && holder.source?.skill.name === base.name);
      });
    if (taken) throw new Problem('conflict', `There is already a tool named ${taken}. Choose another name.`);
  }
}
