import { Injectable } from '@nestjs/common';
import { ToolDirectory } from '#execution/calls';
import type { CatalogTool } from '#execution/catalog';
import {
  normalizeToolName,
  type JsonObject,
  type McpBinding,
  type McpMethod,
  type Principal,
} from '#shared/contracts';
import { resolveEndUser } from '#security/identity';
import { Policies } from '#security/policy';
import type { McpCaller } from './caller.js';
import { readListPage } from './list-pages.js';
import { ResourceRoutes } from './resource-routes.js';

/** Like a tool, a prompt that is named after its connector goes by that name alone. */
export function promptName({ source, binding }: CatalogTool): string {
  const [connector, prompt] = [source?.skill.name ?? '', (binding as McpBinding).tool ?? ''];
  return normalizeToolName(connector) === normalizeToolName(prompt) ? prompt : `${connector}__${prompt}`;
}

/** What a key may use of MCP servers besides their tools. Each is an unlisted tool, so that using it is a call. */
@Injectable()
export class HostedServers {
  constructor(
    private readonly toolDirectory: ToolDirectory,
    private readonly policies: Policies,
  ) {}

  async tools(principal: Principal, method: McpMethod): Promise<CatalogTool[]> {
    const tools = await this.toolDirectory.unlistedTools(principal);
    return tools.filter(({ binding }) => (binding as McpBinding).method === method);
  }

  async findPrompt(principal: Principal, name: string): Promise<CatalogTool | undefined> {
    return (await this.tools(principal, 'prompts/get')).find((tool) => promptName(tool) === name);
  }

  async routes(principal: Principal): Promise<ResourceRoutes> {
    return ResourceRoutes.create(principal.tenantId, await this.tools(principal, 'resources/read'));
  }

  /** The pinned instructions of the servers that the key may use, each under its connector's name. */
  async joinInstructions(principal: Principal): Promise<string> {
    const usable = await Promise.all([
      this.toolDirectory.tools(principal),
      this.toolDirectory.unlistedTools(principal),
    ]);
    const sections = [...new Set(usable.flat().flatMap(({ source }) => source?.skill ?? []))].flatMap(
      ({ name, serverInstructions }) =>
        serverInstructions
          ? `# The server ${name}, whose tools and prompts start with ${name}__\n\n${serverInstructions}`
          : [],
    );
    const { descriptions, nextCursor } = await readListPage(
      principal.tenantId,
      sections,
      undefined,
      (text) => [text],
    );
    return [...descriptions, ...(nextCursor ? ["[Further servers' instructions are left out.]"] : [])].join(
      '\n\n',
    );
  }

  /** Clients list and complete unasked, and such a call should not trouble a reviewer. */
  async runsWithoutApproval(
    { principal, user }: McpCaller,
    tool: CatalogTool,
    args: JsonObject,
  ): Promise<boolean> {
    const evaluator = await this.policies.evaluator(principal.tenantId);
    const { decision } = await evaluator.decide({
      principal,
      tool,
      args,
      user: resolveEndUser(principal, user),
    });
    return decision.effect === 'allow';
  }
}
