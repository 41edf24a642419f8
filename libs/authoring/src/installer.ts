import { Injectable } from '@nestjs/common';
import { Catalog, publicName, SkillStore } from '#catalog';
import type { Bundle, InstalledSkill, Principal } from '#contracts';
import { loadSkill } from '#formats';

/** The one path that every skill takes into the catalog, whatever its origin. */
@Injectable()
export class Installer {
  constructor(
    private readonly catalog: Catalog,
    private readonly store: SkillStore,
  ) {}

  async install(principal: Principal, bundle: Bundle): Promise<InstalledSkill> {
    const { skill, digest } = await this.store.install(principal, loadSkill(bundle), bundle);
    const { name, version, format, description, secrets, warnings } = skill;
    const tools = skill.tools.map((tool) => ({ name: publicName(skill, tool), tier: tool.tier }));
    return { name, version, digest, format, description, tools, secrets, warnings };
  }

  /** The hosts written in the files of the skills that declare a secret. */
  async declaredHosts(tenantId: string, secretName: string): Promise<string[]> {
    const { skills } = await this.catalog.of(tenantId);
    const declarations = skills
      .flatMap(({ skill }) => skill.secrets)
      .filter(({ name }) => name === secretName);
    return [...new Set(declarations.flatMap(({ hosts }) => hosts))];
  }
}
