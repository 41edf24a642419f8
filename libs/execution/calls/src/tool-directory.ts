import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Catalog, nearestNames, searchTools, type CatalogTool } from '#execution/catalog';
import {
  ARTIFACT_TOOL,
  isAbove,
  Problem,
  paginate,
  type Page,
  type Principal,
  type Tier,
  type ToolListing,
  type ToolQuery,
} from '#shared/contracts';
import { listedSchema } from '#shared/dialects';
import { mayUseTool, resolveRightsForTool } from '#security/identity';
import { Models, NO_MODEL } from '#execution/models';
import { Policies, type PolicyEvaluator } from '#security/policy';
import { mapPaced, runPaced } from '#platform/process';
import { secretMissing, Vault } from '#security/vault';
import { WorkerRegistry } from '#platform/service';
import { whyUnavailable } from './availability.js';

const MAX_VIEWS_OF_A_CATALOG = 32;

/** The tools that some rights allow under one version of the policy. */
interface View {
  evaluator: PolicyEvaluator;
  permitted: Promise<CatalogTool[]>;
}

async function filterPermitted(
  tools: CatalogTool[],
  principal: Principal,
  evaluator: PolicyEvaluator,
): Promise<CatalogTool[]> {
  const permitted = await mapPaced(principal.tenantId, tools, (tool) => {
    const tier = mayUseTool(principal, tool) && evaluator.listedTier(tool);
    if (!tier || isAbove(tier, principal.maxTier)) return [];
    return tier === tool.tier ? tool : { ...tool, tier };
  });
  return permitted.flat();
}

/** The tools that a key may list and call. */
@Injectable()
export class ToolDirectory {
  /** By a catalog's tools, and then by rights, since each request has a new `Principal`. */
  private readonly views = new WeakMap<CatalogTool[], LRUCache<string, View>>();

  constructor(
    private readonly catalog: Catalog,
    private readonly policies: Policies,
    private readonly models: Models,
    private readonly registry: WorkerRegistry,
    private readonly vault: Vault,
  ) {}

  /** The tools that the key may call, by name or by how well they match the query. */
  async tools(principal: Principal, query?: string): Promise<CatalogTool[]> {
    const [{ tools }, evaluator] = await Promise.all([
      this.catalog.forTenant(principal.tenantId),
      this.policies.evaluator(principal.tenantId),
    ]);
    const views = this.views.get(tools) ?? new LRUCache<string, View>({ max: MAX_VIEWS_OF_A_CATALOG });
    this.views.set(tools, views);
    const rights = JSON.stringify([principal.maxTier, principal.tools]);
    let view = views.get(rights);
    if (view?.evaluator !== evaluator) {
      view = { evaluator, permitted: filterPermitted(tools, principal, evaluator) };
      views.set(rights, view);
    }
    const permitted = await view.permitted;
    return query ? searchTools(principal.tenantId, tools, query, permitted) : permitted.slice();
  }

  /** The key's MCP prompts, and its requests for resources and completions. */
  async unlistedTools(principal: Principal): Promise<CatalogTool[]> {
    const { unlisted } = await this.catalog.forTenant(principal.tenantId);
    return filterPermitted(unlisted, principal, await this.policies.evaluator(principal.tenantId));
  }

  async page(principal: Principal, query: ToolQuery): Promise<Page<CatalogTool>> {
    const { tenantId, user } = principal;
    const page = paginate(await this.tools(principal, query.q), query);
    const needs = { secrets: new Set<string>(), model: false };
    await mapPaced(tenantId, page.items, ({ secrets = [], needsModel = false }) => {
      for (const { name } of secrets) needs.secrets.add(name);
      needs.model ||= needsModel;
    });
    const explain = await this.readAvailability(tenantId, needs, user ?? undefined);
    const items = await mapPaced(tenantId, page.items, (tool) => {
      const unavailable = explain(tool, tool.tier);
      return unavailable ? { ...tool, unavailable } : tool;
    });
    return { ...page, items };
  }

  /** Any result may be cut, so the last page for a model includes `artifact`, whatever the key's tool list. */
  async pageForModel(principal: Principal, query: ToolQuery): Promise<Page<CatalogTool>> {
    const page = await this.page(principal, query);
    if (page.items.length === query.limit) return page;
    const isReader = ({ name }: CatalogTool): boolean => name === ARTIFACT_TOOL;
    if ((await this.tools(principal, query.q)).some(isReader)) return page;
    const reader = (await this.catalog.forTenant(principal.tenantId)).find(ARTIFACT_TOOL);
    if (!reader) return page;
    const evaluator = await this.policies.evaluator(principal.tenantId);
    return {
      ...page,
      items: [
        ...page.items,
        ...(await filterPermitted([reader], resolveRightsForTool(principal, reader), evaluator)),
      ],
    };
  }

  /** The reason why the tool cannot run at this tier now, or undefined. With `user` undefined: for any user. */
  async whyUnavailable(
    tenantId: string,
    tool: CatalogTool,
    user?: string | null,
    tier = tool.tier,
  ): Promise<string | undefined> {
    const needs = { secrets: tool.secrets?.map(({ name }) => name) ?? [], model: tool.needsModel };
    return (await this.readAvailability(tenantId, needs, user))(tool, tier);
  }

  async resolve(principal: Principal, name: string): Promise<CatalogTool> {
    const tool = (await this.catalog.forTenant(principal.tenantId)).find(name);
    if (tool) return tool;
    const tools = await this.tools(principal);
    const nearest = await runPaced(principal.tenantId, () => nearestNames(tools, name));
    const hint = nearest.length > 0 ? ` The nearest are: ${nearest.join(', ')}.` : '';
    throw new Problem('tool_not_found', `There is no tool named "${name}".${hint}`, { nearest });
  }

  /** Reads once what some tools need, and gives a function that says why one of them cannot run. */
  private async readAvailability(
    tenantId: string,
    needs: { secrets: Iterable<string>; model?: boolean },
    user?: string | null,
  ): Promise<(tool: CatalogTool, tier: Tier) => string | undefined> {
    const missing = new Map<string, string>();
    for (const name of needs.secrets)
      if (!(await this.vault.has(tenantId, name, user))) missing.set(name, secretMissing(name).message);
    const lacksModel = needs.model && !(await this.models.forTenant(tenantId));
    const workers = await this.registry.workers();
    return (tool, tier) => {
      const secret = tool.secrets?.find(({ name }) => missing.has(name));
      if (secret) return missing.get(secret.name);
      return tool.needsModel && lacksModel ? NO_MODEL : whyUnavailable(workers, tool, tier);
    };
  }
}

export function toListing({
  name,
  description,
  tier,
  inputSchema,
  outputSchema,
  source,
  unavailable,
}: CatalogTool): ToolListing {
  return {
    name,
    description,
    tier,
    inputSchema: listedSchema(inputSchema) ?? inputSchema,
    outputSchema: outputSchema && listedSchema(outputSchema),
    skill: source?.skill.name ?? null,
    unavailable,
  };
}
