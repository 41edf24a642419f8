import { toolAlias } from '#shared/dialects';
import {
  MAX_GATHERED_HOSTS,
  callableTools,
  higherTier,
  publicName,
  normalizeToolName,
  type Skill,
  type Tier,
  type Tool,
} from '#shared/contracts';

/** Well over the longest name that a call may give. */
const MAX_NAME_CHARS = 1000;

export interface SkillVersion {
  /** The tenant that stores the version: the platform for a shared skill. */
  owner: string;
  digest: string;
  skill: Skill;
}

export interface ActiveSkill extends SkillVersion {
  /** An admin allows the skill's calls to start again after a lost worker. */
  repeatable: boolean;
}

export interface CatalogTool extends Tool {
  /** The name that callers use. */
  name: string;
  /** Absent for a built-in. */
  source?: ActiveSkill;
}

/** The tools that one tenant sees. */
export class ToolIndex {
  /** By name. */
  readonly tools: CatalogTool[];
  /** `tools`, and those that are callable but not listed. */
  readonly callable: CatalogTool[];
  readonly unlisted: CatalogTool[];
  private readonly byKey = new Map<string, CatalogTool>();

  private readonly highestTierByName = new Map<string, Tier>();

  /** Later skills shadow earlier skills, and all shadow the built-ins. `hidden` holds skills shadowed by name. */
  constructor(
    private readonly builtins: Tool[],
    readonly skills: ActiveSkill[],
    hidden: Skill[] = [],
  ) {
    for (const skill of hidden) {
      // Keyed by long name, which every tool has, even a skill's only tool.
      for (const { id, tier } of callableTools(skill)) this.recordTier(`${skill.name}__${id}`, tier);
    }
    for (const tool of builtins) this.add({ ...tool, name: tool.id });
    for (const source of skills) {
      for (const tool of source.skill.tools)
        this.add({ ...tool, name: publicName(source.skill, tool), source });
    }
    this.tools = [...this.byKey.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    // Models know a tool by the name that their provider accepts.
    this.unlisted = skills.flatMap((source) =>
      (source.skill.unlistedTools ?? []).flatMap((tool) => {
        const name = `${source.skill.name}__${tool.id}`;
        if (this.find(name)) return [];
        this.add({ ...tool, name, source });
        return this.find(name) ?? [];
      }),
    );
    this.callable = [...this.tools, ...this.unlisted];
    for (const tool of this.tools) this.byKey.set(normalizeToolName(toolAlias(tool.name)), tool);
    for (const { id, alias } of builtins) {
      const tool = this.find(id);
      if (alias && tool && !this.find(alias)) this.byKey.set(normalizeToolName(alias), tool);
    }
  }

  find(name: string): CatalogTool | undefined {
    if (name.length > MAX_NAME_CHARS) return undefined;
    const key = normalizeToolName(name);
    // A skill's only tool also answers to its long name.
    const half = key.slice(0, key.length / 2 - 1);
    return this.byKey.get(key) ?? (key === `${half}__${half}` ? this.byKey.get(half) : undefined);
  }

  /** The hosts written in the skills and built-ins that declare a secret, or undefined if none does. */
  declaredHosts(secret: string): string[] | undefined {
    const declarations = this.skills
      .flatMap(({ skill }) => skill.secrets)
      .concat(this.builtins.flatMap(({ secrets = [] }) => secrets))
      .filter(({ name }) => name === secret);
    if (declarations.length === 0) return undefined;
    return [...new Set(declarations.flatMap(({ hosts }) => hosts))].slice(0, MAX_GATHERED_HOSTS);
  }

  /** A tool keeps at least the tier of whatever it shadows. */
  private add(tool: CatalogTool): void {
    const own = tool.source ? this.recordTier(`${tool.source.skill.name}__${tool.id}`, tool.tier) : tool.tier;
    this.byKey.set(normalizeToolName(tool.name), { ...tool, tier: this.recordTier(tool.name, own) });
  }

  private recordTier(name: string, tier: Tier): Tier {
    const highest = higherTier(tier, this.highestTierByName.get(normalizeToolName(name)) ?? tier);
    this.highestTierByName.set(normalizeToolName(name), highest);
    return highest;
  }
}
