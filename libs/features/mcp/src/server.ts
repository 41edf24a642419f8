import type { IncomingMessage, ServerResponse } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import {
  createMcpHandler,
  McpServer,
  type McpHttpHandler,
  ResourceNotFoundError,
  ResourceTemplate,
} from '@modelcontextprotocol/server';
import { SkillsExtension } from '@modelcontextprotocol/server/ext/skills';
import { TasksExtension } from '@modelcontextprotocol/server/ext/tasks';
import { VERSION } from '#platform/config';
import { asObject, idSchema, Problem } from '#shared/contracts';
import { log } from '#platform/telemetry';
import { type Lifecycle } from '#platform/process';
import { limitBatchReply } from './batch-replies.js';
import { toolCaller } from './call-tool.js';
import type { McpCaller } from './caller.js';
import type { McpServices } from './mcp-services.js';
import { ARTIFACT_TEMPLATE } from './results.js';
import { rethrowAsRpcError } from './rpc-errors.js';
import { serveHosted } from './serve-hosted.js';
import { createTaskStore } from './tasks.js';

export type Serve = (
  caller: McpCaller,
  request: IncomingMessage,
  response: ServerResponse,
  body: unknown,
) => Promise<void>;

/** The requests whose answer has the server's instructions. */
const OPENINGS: unknown[] = ['initialize', 'server/discover'];

async function createServer(services: McpServices, caller: McpCaller, body: unknown): Promise<McpServer> {
  const { method, params } = asObject(body);
  const tasks = new TasksExtension(createTaskStore(services, caller));
  const mcp = new McpServer(
    { name: 'skillyard', version: VERSION },
    {
      capabilities: { resources: { listChanged: true }, logging: {} },
      instructions: OPENINGS.includes(method)
        ? await services.hosted.joinInstructions(caller.principal)
        : undefined,
      extensions: [tasks, new SkillsExtension({ source: services.skills.sourceFor(caller) })],
    },
  );
  const { server } = mcp;
  if (Array.isArray(body)) limitBatchReply(caller.principal.tenantId, server, body);
  server.registerCapabilities({
    tools: { listChanged: true },
    prompts: { listChanged: true },
    completions: {},
  });
  server.setRequestHandler('tools/list', (request) =>
    services.tools.list(caller, request.params?.cursor).catch(rethrowAsRpcError),
  );
  server.setRequestHandler('tools/call', toolCaller(services, caller, mcp, tasks));
  server.setRequestHandler('logging/setLevel', ({ params: { level } }) =>
    services.logLevels.set(caller, level).then(() => ({}), rethrowAsRpcError),
  );
  if (method === 'tools/call') {
    // The SDK checks `Mcp-Param` headers against this, and knows only the tools that are registered with it.
    const schema = await services.tools.findSchemaForHeaders(caller, asObject(params).name);
    mcp.toolInputSchemaJson = () => schema;
  }
  mcp.registerResource(
    'artifact',
    new ResourceTemplate(ARTIFACT_TEMPLATE, { list: undefined }),
    { description: 'A file that a call made.' },
    async (uri, variables) => {
      const [callId, id] = [idSchema.safeParse(variables.callId).data, idSchema.safeParse(variables.id).data];
      try {
        if (callId && id) return { contents: [await services.results.artifact(caller, callId, id)] };
      } catch (error) {
        if (!(error instanceof Problem) || error.code !== 'not_found') rethrowAsRpcError(error);
      }
      throw new ResourceNotFoundError(uri.href);
    },
  );
  serveHosted(services, caller, server);
  return mcp;
}

export function startServer(services: McpServices, lifecycle: Lifecycle): Serve {
  const onerror = (err: Error): void => log.debug({ err }, 'MCP request refused');
  const newHandler = (): McpHttpHandler =>
    createMcpHandler(
      ({ authInfo }) => createServer(services, authInfo?.extra?.caller as McpCaller, authInfo?.extra?.body),
      {
        onerror,
      },
    );
  const serve = toNodeHandler(newHandler(), { onerror });

  /** A handler announces to all its subscriptions, so each subscription has a handler of its own. */
  async function subscribe({ principal }: McpCaller, response: ServerResponse): Promise<typeof serve> {
    const left = new AbortController();
    response.on('close', () => left.abort());
    const changes = await services.listChanges.open(
      principal,
      AbortSignal.any([left.signal, lifecycle.stopping]),
    );
    const handler = newHandler();
    const announce = async (): Promise<void> => {
      while (!(await changes.next()).done) {
        handler.notify.toolsChanged();
        handler.notify.promptsChanged();
        handler.notify.resourcesChanged();
      }
    };
    void announce().finally(() => response.destroy());
    return toNodeHandler(handler, { onerror });
  }

  return async (caller, request, response, body) => {
    const isSubscription = request.headers['mcp-method'] === 'subscriptions/listen';
    const auth = { token: '', clientId: caller.principal.keyId, scopes: [], extra: { caller, body } };
    await (isSubscription ? await subscribe(caller, response) : serve)(
      Object.assign(request, { auth }),
      response,
      body,
    );
  };
}
