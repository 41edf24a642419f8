import { forEachPaced } from '#platform/process';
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
  tools: CatalogTool[] = [];
  /** `tools`, and those that are callable but not listed. */
  callable: CatalogTool[] = [];
  readonly unlisted: CatalogTool[] = [];
  private readonly byKey = new Map<string, CatalogTool>();

  private readonly highestTierByKey = new Map<string, Tier>();

  private constructor(
    private readonly builtins: Tool[],
    readonly skills: ActiveSkill[],
  ) {}

  /** Later skills shadow earlier skills, and all shadow the built-ins. `hidden` holds skills shadowed by name. */
  static async build(
    tenantId: string,
    builtins: Tool[],
    skills: ActiveSkill[],
    hidden: Skill[] = [],
  ): Promise<ToolIndex> {
    const index = new ToolIndex(builtins, skills);
    await forEachPaced(tenantId, index.fill(hidden), () => true);
    return index;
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

  /** Yields after each tool, so that it can be paced. */
  private *fill(hidden: Skill[]): Generator<void> {
    const { builtins, skills } = this;
    for (const skill of hidden) {
      // Keyed by long name, which every tool has, even a skill's only tool.
      for (const { id, tier } of callableTools(skill))
        yield void this.recordTier(normalizeToolName(`${skill.name}__${id}`), tier);
    }
    for (const tool of builtins) this.add({ ...tool, name: tool.id });
    for (const source of skills) {
      for (const tool of source.skill.tools)
        yield void this.add({ ...tool, name: publicName(source.skill, tool), source });
    }
    this.tools = [...this.byKey.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    for (const source of skills) {
      for (const tool of source.skill.unlistedTools ?? []) {
        const name = `${source.skill.name}__${tool.id}`;
        if (!this.find(name)) this.unlisted.push(this.add({ ...tool, name, source }));
        yield;
      }
    }
    this.callable = [...this.tools, ...this.unlisted];
    // Models know a tool by the name that their provider accepts.
    for (const tool of this.tools) yield void this.byKey.set(normalizeToolName(toolAlias(tool.name)), tool);
    for (const { id, alias } of builtins) {
      const tool = this.find(id);
      if (alias && tool && !this.find(alias)) this.byKey.set(normalizeToolName(alias), tool);
    }
  }

  /** A tool keeps at least the tier of whatever it shadows. */
  private add(tool: CatalogTool): CatalogTool {
    const key = normalizeToolName(tool.name);
    const longName = tool.source ? `${tool.source.skill.name}__${tool.id}` : tool.name;
    const own = longName === tool.name ? tool.tier : this.recordTier(normalizeToolName(longName), tool.tier);
    const added = { ...tool, tier: this.recordTier(key, own) };
    this.byKey.set(key, added);
    return added;
  }

  private recordTier(key: string, tier: Tier): Tier {
    const highest = higherTier(tier, this.highestTierByKey.get(key) ?? tier);
    this.highestTierByKey.set(key, highest);
    return highest;
  }
}
