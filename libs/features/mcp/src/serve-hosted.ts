import {
  ProtocolError,
  ProtocolErrorCode,
  type CompleteRequest,
  type CompleteResult,
  type GetPromptResult,
  type InputRequiredResult,
  type Prompt,
  type McpServer,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { z } from 'zod';
import type { CatalogTool } from '#execution/catalog';
import { mapPaced, runChargedToTenant, TenantLimiter } from '#platform/process';
import {
  withBoundedErrors,
  asObject,
  measureMemory,
  MIB,
  Problem,
  type Call,
  type JsonObject,
  type McpBinding,
  type Skill,
} from '#shared/contracts';
import { renderResult } from '#shared/dialects';
import { listedResourceSchema } from '#shared/formats';
import type { McpCaller } from './caller.js';
import { promptName } from './hosted-servers.js';
import { readListPage, type ListPage } from './list-pages.js';
import { findRpcError, isInputRequired, McpRequest } from './mcp-request.js';
import type { McpServices } from './mcp-services.js';
import type { ResourceRoutes } from './resource-routes.js';
import { rethrowAsRpcError } from './rpc-errors.js';

/** How long a list of resources or completions waits for one server. */
const LIST_WAIT_MS = 10_000;
/** For the servers' answers to one request for a list, together. */
const MAX_LISTED_BYTES = 96 * MIB;
const NO_COMPLETIONS: CompleteResult = { completion: { values: [] } };

/** Each holds the whole list of every server. */
const resourceLists = new TenantLimiter({ what: 'lists of resources', perTenant: 8, maxWaiting: 1000 });

const contentsSchema = z.array(z.looseObject({ uri: z.string() }));

/** Answers for the prompts, resources and completions of hosted MCP servers. */
class HostedHandlers {
  constructor(
    private readonly services: McpServices,
    private readonly caller: McpCaller,
    private readonly server: McpServer['server'],
  ) {}

  async listPrompts(cursor: unknown): Promise<{ prompts: Prompt[]; nextCursor?: string }> {
    const { principal } = this.caller;
    const tools = await this.services.hosted.tools(principal, 'prompts/get');
    const { descriptions, nextCursor } = await readListPage(principal.tenantId, tools, cursor, (tool) => [
      { ...tool.mcpMetadata, name: promptName(tool) },
    ]);
    return { prompts: descriptions, nextCursor };
  }

  async getPrompt(
    name: string,
    args: JsonObject,
    context: ServerContext,
  ): Promise<JsonObject | InputRequiredResult> {
    const tool = await this.services.hosted.findPrompt(this.caller.principal, name);
    if (!tool) throw new Problem('not_found', `This key has no prompt named "${name}".`);
    return this.fetch(tool, args, context);
  }

  /** Undefined if the address is no hosted server's. */
  async readResource(uri: string, context: ServerContext): Promise<JsonObject | undefined> {
    const routes = await this.services.hosted.routes(this.caller.principal);
    const route = routes.resolve(uri);
    if (!route) return undefined;
    const result = await this.fetch(route.reader, { uri: route.uri }, context);
    const contents = withBoundedErrors(contentsSchema).safeParse(result.contents).data;
    if (!contents) return result;
    const publish = (given: string): string =>
      given === route.uri ? uri : routes.publish(route.skill, given);
    return {
      ...result,
      contents: await mapPaced(this.caller.principal.tenantId, contents, (content) => ({
        ...content,
        uri: publish(content.uri),
      })),
    };
  }

  /** Asks each server, since its list may change. One that cannot be asked, or has no room, is shown as it was at install. */
  async listResources(cursor: unknown, context: ServerContext): Promise<ListPage<JsonObject>> {
    const { hosted } = this.services;
    const { principal } = this.caller;
    const [routes, listers] = await Promise.all([
      hosted.routes(principal),
      hosted.tools(principal, 'resources/list'),
    ]);
    let room = MAX_LISTED_BYTES;
    const keepIfRoom = (data?: JsonObject): unknown => {
      // It does not wait for the tenant's share, since answers would pile up meanwhile.
      const bytes = runChargedToTenant(principal.tenantId, () => measureMemory(data?.resources, room));
      if (bytes > room) return undefined;
      room -= bytes;
      return data?.resources;
    };
    const lists = listers.map(async (lister) => {
      const skill = lister.source?.skill as Skill;
      const listed = (await this.fetchIfQuick(lister, {}, context).then(keepIfRoom)) ?? skill.resources ?? [];
      return mapPaced(principal.tenantId, listed as unknown[], (item) => ({ skill, item }));
    });
    return readListPage(principal.tenantId, (await Promise.all(lists)).flat(), cursor, ({ skill, item }) => {
      const resource = withBoundedErrors(listedResourceSchema).safeParse(item).data;
      return resource ? [{ ...resource, uri: routes.publish(skill, resource.uri) }] : [];
    });
  }

  async listTemplates(cursor: unknown): Promise<ListPage<JsonObject>> {
    const { principal } = this.caller;
    const routes = await this.services.hosted.routes(principal);
    const lists = await mapPaced(principal.tenantId, routes.skills, (skill) =>
      (skill.resourceTemplates ?? []).map((template) => ({ skill, template })),
    );
    return readListPage(principal.tenantId, lists.flat(), cursor, ({ skill, template }) => [
      { ...template, uriTemplate: routes.publish(skill, template.uriTemplate) },
    ]);
  }

  async complete(
    { ref, argument, context: known }: CompleteRequest['params'],
    context: ServerContext,
  ): Promise<CompleteResult> {
    const { hosted } = this.services;
    const { principal } = this.caller;
    const target =
      ref.type === 'ref/prompt'
        ? toPromptRef(await hosted.findPrompt(principal, ref.name))
        : toResourceRef(await hosted.routes(principal), ref.uri);
    if (!target) throw new Problem('not_found', 'This key has no such prompt or resource template.');
    const completers = await hosted.tools(principal, 'completion/complete');
    const completer = completers.find(({ source }) => source?.skill.name === target.connector);
    const args = { ref: target.ref, argument, ...(known && { context: known }) };
    return ((completer && (await this.fetchIfQuick(completer, args, context))) ??
      NO_COMPLETIONS) as CompleteResult;
  }

  /** The server's own result. Anything else is an error, since these results cannot say that they failed. */
  private async fetch(tool: CatalogTool, args: JsonObject, context: ServerContext): Promise<JsonObject> {
    const call = await new McpRequest(this.services, this.caller, this.server, context).call(tool.name, args);
    if (isInputRequired(call)) return call;
    const data = await this.readData(call);
    if (data) return data;
    const about = { 'skillyard/call': { id: call.id, status: call.status, code: call.error?.code } };
    throw (
      findRpcError(call) ?? new ProtocolError(ProtocolErrorCode.InternalError, renderResult(call).text, about)
    );
  }

  private async fetchIfQuick(
    tool: CatalogTool,
    args: JsonObject,
    { mcpReq }: ServerContext,
  ): Promise<JsonObject | undefined> {
    const { hosted, calls } = this.services;
    // An idempotency key stands for one call, and a list makes several.
    const caller = { ...this.caller, origin: { traceparent: this.caller.origin.traceparent } };
    try {
      if (!(await hosted.runsWithoutApproval(caller, tool, args))) return undefined;
      const waiting = { waitMs: LIST_WAIT_MS, cancelled: mcpReq.signal };
      return await this.readData(await calls.start(caller, tool.name, args, asObject(mcpReq._meta), waiting));
    } catch (error) {
      if (error instanceof Problem) return undefined;
      throw error;
    }
  }

  private async readData(call: Call): Promise<JsonObject | undefined> {
    const data = call.status === 'succeeded' && (await this.services.results.readData(this.caller, call));
    return data ? asObject(data) : undefined;
  }
}

interface Target {
  connector?: string;
  ref: JsonObject;
}

function toPromptRef(tool?: CatalogTool): Target | undefined {
  return (
    tool && {
      connector: tool.source?.skill.name,
      ref: { type: 'ref/prompt', name: (tool.binding as McpBinding).tool },
    }
  );
}

function toResourceRef(routes: ResourceRoutes, uri: string): Target | undefined {
  const route = routes.resolve(uri);
  return route && { connector: route.skill.name, ref: { type: 'ref/resource', uri: route.uri } };
}

/** Call it once Skillyard's own resources are registered: the hosted ones are added around them. */
export function serveHosted(services: McpServices, caller: McpCaller, server: McpServer['server']): void {
  const handlers = new HostedHandlers(services, caller, server);
  server.setRequestHandler('prompts/list', ({ params }) =>
    handlers.listPrompts(params?.cursor).catch(rethrowAsRpcError),
  );
  server.setRequestHandler(
    'prompts/get',
    ({ params }, context) =>
      handlers
        .getPrompt(params.name, params.arguments ?? {}, context)
        .catch(rethrowAsRpcError) as Promise<GetPromptResult>,
  );
  server.setRequestHandler('completion/complete', ({ params }, context) =>
    handlers.complete(params, context).catch(rethrowAsRpcError),
  );
  server.use('resources/read', async (request, context, next) => {
    const hosted = await handlers.readResource(String(request.params?.uri), context).catch(rethrowAsRpcError);
    return hosted ?? next(request, context);
  });
  server.use('resources/list', async (request, context, next) => {
    const cursor = request.params?.cursor;
    const own = await next(request, context);
    const { descriptions, nextCursor } = await resourceLists
      .run(caller.principal.tenantId, () => handlers.listResources(cursor, context))
      .catch(rethrowAsRpcError);
    return { ...own, resources: [cursor ? [] : own.resources, descriptions].flat(), nextCursor };
  });
  server.use('resources/templates/list', async (request, context, next) => {
    const cursor = request.params?.cursor;
    const own = await next(request, context);
    const { descriptions, nextCursor } = await handlers.listTemplates(cursor).catch(rethrowAsRpcError);
    return {
      ...own,
      resourceTemplates: [cursor ? [] : own.resourceTemplates, descriptions].flat(),
      nextCursor,
    };
  });
}
