import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Calls, Toolbox, type Runtime, type ToolResult } from '#calls';
import type { CatalogTool } from '#catalog';
import { Config } from '#config';
import {
  isConnector,
  isFinal,
  jsonObjectSchema,
  Problem,
  toolKey,
  type Call,
  type Principal,
} from '#contracts';
import { outcomeOf } from '#dialects';
import { Keys } from '#identity';
import { defineTool, type CallOf } from '../builtin.js';

const input = z.object({
  connector: z.string().optional().describe('Leave it out to list the connectors.'),
  action: z.string().optional().describe("One of the connector's tools. Leave it out to list them."),
  params: jsonObjectSchema.default({}).describe("The action's arguments."),
});
type IntegrationCall = CallOf<typeof input>;

function connectorList(connectors: Map<string, CatalogTool[]>): ToolResult {
  const items = [...connectors.values()].map((tools) => ({
    name: tools[0]?.source?.skill.name ?? '',
    actions: tools.map(({ id }) => id),
  }));
  const lines = items.map(({ name, actions }) => `${name}: ${actions.join(', ')}`);
  return { output: lines.join('\n') || 'This key may use no connector.', data: { connectors: items } };
}

function actionList(tools: CatalogTool[]): ToolResult {
  const actions = tools.map(({ id, description, inputSchema }) => ({
    action: id,
    description,
    params: inputSchema,
  }));
  return { output: actions.map((action) => JSON.stringify(action)).join('\n'), data: { actions } };
}

@Injectable()
export class IntegrationTool implements Runtime {
  static readonly tool = defineTool({
    name: 'integration',
    description: 'Lists the connected services and their actions, and runs an action.',
    tier: 'CONTROLLED',
    timeoutMs: 120_000,
    input,
  });

  /** By tenant, the calls that hold a slot while they wait for their action. */
  private readonly waiting = new Map<string, number>();

  constructor(
    private readonly config: Config,
    private readonly keys: Keys,
    private readonly toolbox: Toolbox,
    private readonly calls: Calls,
  ) {}

  async run(call: IntegrationCall): Promise<ToolResult> {
    const { connector, action } = call.args;
    const principal = await this.keys.current(call.tenant.id, call.keyId);
    if (!principal) throw new Problem('unauthenticated', 'The key has been revoked.');
    const permitted = (await this.toolbox.tools(principal)).filter(
      ({ source }) => source && isConnector(source.skill),
    );
    const connectors = Map.groupBy(permitted, ({ source }) => toolKey(source?.skill.name ?? ''));
    if (!connector) return connectorList(connectors);
    const tools = connectors.get(toolKey(connector));
    if (!tools)
      throw new Problem(
        'not_found',
        `This key may use no connector named "${connector}". It may use: ${[...connectors.keys()].join(', ') || 'none'}.`,
      );
    if (!action || (action === 'list' && !tools.some(({ id }) => id === action))) return actionList(tools);

    const target = await this.toolbox.resolve(principal, `${connector}__${action}`);
    const child = await this.whileWaiting(call.tenant.id, () => this.invoke(principal, call, target.name));
    const { text, isError } = outcomeOf(child);
    const output = [text, ...child.artifacts.map(({ name, url }) => `${name}: ${url}`)].join('\n');
    return {
      output,
      data: child.data,
      error: isError ? (child.error ?? { code: child.status, message: text }) : undefined,
    };
  }

  private async invoke(
    principal: Principal,
    { id, depth, user, session, args, signal }: IntegrationCall,
    tool: string,
  ): Promise<Call> {
    const request = { tool, args: args.params, user: user ?? undefined, session: session ?? undefined };
    let child = await this.calls.submit(principal, request, 0, {
      parent: { id, depth },
      idempotencyKey: `child:${id}`,
    });
    if (child.status === 'awaiting_approval') return child;
    for await (const { event, data } of await this.calls.events(principal, child.id, signal))
      if (event === 'status') child = data;
    return isFinal(child.status) ? child : this.calls.cancel(principal, child.id);
  }

  /** If waiting calls took all of a tenant's slots, their actions could never start. */
  private async whileWaiting(tenantId: string, work: () => Promise<Call>): Promise<Call> {
    const count = (change: number): number => {
      const total = (this.waiting.get(tenantId) ?? 0) + change;
      if (total === 0) this.waiting.delete(tenantId);
      else this.waiting.set(tenantId, total);
      return total;
    };
    try {
      const most = Math.ceil((this.config.inProcessSlots * this.config.tenantSharePercent) / 200);
      if (count(1) > most)
        throw new Problem('rate_limited', 'Too many integration calls are under way. Try again shortly.');
      return await work();
    } finally {
      count(-1);
    }
  }
}
