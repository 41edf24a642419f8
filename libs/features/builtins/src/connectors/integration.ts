import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { ToolDirectory, type Runtime, type ToolResult } from '#execution/calls';
import type { CatalogTool } from '#execution/catalog';
import { isConnector, jsonObjectSchema, Problem, normalizeToolName } from '#shared/contracts';
import { ChildResults, planSchema, RunEngine } from '#features/runs';
import { mapPaced, runPaced } from '#platform/process';
import { defineTool, type BuiltinCall } from '../builtin.js';
import { requireLabel } from '../arguments.js';

const input = z.object({
  connector: z.string().optional().describe('Leave it out to list the connectors.'),
  action: z.string().optional().describe("One of the connector's tools. Leave it out to list them."),
  params: jsonObjectSchema.default({}).describe("The action's arguments."),
});
type IntegrationCall = BuiltinCall<typeof input>;

function groupByConnector(tools: CatalogTool[]): Map<string, CatalogTool[]> {
  return Map.groupBy(
    tools.filter(({ source }) => source && isConnector(source.skill)),
    ({ source }) => normalizeToolName(source?.skill.name ?? ''),
  );
}

function connectorList(connectors: Map<string, CatalogTool[]>): ToolResult {
  const items = [...connectors.values()].map((tools) => ({
    name: tools[0]?.source?.skill.name ?? '',
    actions: tools.map(({ id }) => id),
  }));
  const lines = items.map(({ name, actions }) => `${name}: ${actions.join(', ')}`);
  return { output: lines.join('\n') || 'This key may use no connector.', data: { connectors: items } };
}

async function listActions(tenantId: string, tools: CatalogTool[]): Promise<ToolResult> {
  const actions = tools.map(({ id, description, inputSchema }) => ({
    action: id,
    description,
    params: inputSchema,
  }));
  const lines = await mapPaced(tenantId, actions, (action) => JSON.stringify(action));
  return { output: await runPaced(tenantId, () => lines.join('\n')), data: { actions } };
}

@Injectable()
export class IntegrationTool implements Runtime {
  static readonly tool = defineTool({
    name: 'integration',
    description: 'Lists the connected services and their actions, and runs an action.',
    tier: 'CONTROLLED',
    resumable: true,
    input,
  });

  constructor(
    private readonly toolDirectory: ToolDirectory,
    private readonly engine: RunEngine,
    private readonly childResults: ChildResults,
  ) {}

  async run(call: IntegrationCall): Promise<ToolResult> {
    const { connector, action } = call.args;
    const principal = await this.engine.loadPrincipal(call);
    const { tenantId } = principal;
    const permitted = await this.toolDirectory.tools(principal);
    const connectors = await runPaced(tenantId, () => groupByConnector(permitted));
    if (!connector) return runPaced(tenantId, () => connectorList(connectors));
    const tools = connectors.get(normalizeToolName(connector));
    if (!tools)
      throw new Problem(
        'not_found',
        `This key may use no connector named "${connector}". It may use: ${[...connectors.keys()].join(', ') || 'none'}.`,
      );
    if (!action || (action === 'list' && !tools.some(({ id }) => id === action)))
      return listActions(tenantId, tools);

    const tool = `${connector}__${requireLabel('action', action)}`;
    return this.engine.advance(call, principal, planSchema, async ([read]) => {
      const child = await runPaced(call.tenant.id, () => read?.().outcomes[0]);
      if (!child) return { calls: [{ tool, args: call.args.params }] };
      return this.childResults.adopt(principal, child);
    });
  }
}
