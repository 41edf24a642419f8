import { Injectable } from '@nestjs/common';
import { digestJson } from '#shared/audit-chain';
import { mapPaced, TenantLimiter } from '#platform/process';
import { toAuthor, Installer } from '../installer.js';
import { Catalog, SkillStore, type SkillVersion } from '#execution/catalog';
import {
  callableTools,
  isConnector,
  notFound,
  normalizeToolName,
  publicName,
  type Connector,
  type InstallResult,
  type Principal,
  type Skill,
  type UpstreamChanges,
} from '#shared/contracts';

/** No tool's id has brackets. */
const INSTRUCTIONS = '(instructions)';

/** What agents read of a server: its tools, prompts and instructions. */
function listDefinitions(skill: Skill): Map<string, object> {
  const definitions = new Map<string, object>(
    callableTools(skill).map(
      ({ id, title, description, inputSchema, outputSchema, annotations, mcpMetadata }) => [
        id,
        { ...mcpMetadata, name: id, title, description, inputSchema, outputSchema, annotations },
      ],
    ),
  );
  const { serverInstructions: instructions } = skill;
  return instructions ? definitions.set(INSTRUCTIONS, { name: INSTRUCTIONS, instructions }) : definitions;
}

/** Connectors are skills, installed like any other. This adds the review of what changed upstream. */
@Injectable()
export class Connectors {
  /** Each holds a connector's files for as long as its server takes to answer. */
  private readonly checks = new TenantLimiter({
    what: 'checks of connectors',
    perTenant: 4,
    maxWaiting: 500,
  });

  constructor(
    private readonly catalog: Catalog,
    private readonly store: SkillStore,
    private readonly installer: Installer,
  ) {}

  async list(tenantId: string): Promise<Connector[]> {
    const { skills } = await this.catalog.forTenant(tenantId);
    return skills
      .filter(({ skill }) => isConnector(skill))
      .map(({ skill, digest }) => ({
        name: skill.name,
        format: skill.format,
        description: skill.description,
        digest,
        tools: skill.tools.map((tool) => publicName(skill, tool)),
      }));
  }

  /** A connector's name as it was installed, from any spelling. */
  async findName(tenantId: string, name: string): Promise<string> {
    const { skills } = await this.catalog.forTenant(tenantId);
    const found = skills.find(
      ({ skill }) => isConnector(skill) && normalizeToolName(skill.name) === normalizeToolName(name),
    );
    if (!found) throw notFound('connector');
    return found.skill.name;
  }

  /** Stores the server's current listing as a version, without activating the version. */
  async check(principal: Principal, name: string): Promise<UpstreamChanges> {
    const current = await this.loadOwn(principal, name);
    const next = await this.checks.run(principal.tenantId, async () =>
      this.installer.prepare(toAuthor(principal), await this.store.files(current, principal.tenantId), {
        confined: current.skill.onlyHosts !== undefined,
      }),
    );
    const [before, after] = [listDefinitions(current.skill), listDefinitions(next.skill)];
    const changed = await mapPaced(principal.tenantId, [...after], ([id, definition]) =>
      before.has(id) && digestJson(before.get(id)) !== digestJson(definition)
        ? { before: before.get(id), after: definition }
        : [],
    );
    return {
      digest: next.digest,
      added: [...after].filter(([id]) => !before.has(id)).map(([, definition]) => definition),
      changed: changed.flat(),
      removed: [...before.keys()].filter((id) => !after.has(id)),
    };
  }

  async accept(principal: Principal, name: string, digest: string): Promise<InstallResult> {
    const current = await this.loadOwn(principal, name);
    const next = await this.catalog.version(principal.tenantId, digest);
    if (next.skill.name !== current.skill.name) throw notFound('version of this connector');
    const effects = await this.installer.activate(toAuthor(principal), digest, {
      path: current.path ?? undefined,
    });
    return { ...(await this.installer.summarize(principal.tenantId, next)), ...effects };
  }

  private async loadOwn(
    { tenantId }: Principal,
    name: string,
  ): Promise<SkillVersion & { path: string | null }> {
    const found = (await this.store.list(tenantId)).find(
      ({ skill }) => skill.format === 'mcp' && normalizeToolName(skill.name) === normalizeToolName(name),
    );
    if (!found) throw notFound('MCP connector of your own');
    return found;
  }
}
