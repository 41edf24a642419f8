import type { IncomingMessage, ServerResponse } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import {
  createMcpHandler,
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  ResourceNotFoundError,
  ResourceTemplate,
} from '@modelcontextprotocol/server';
import { SkillsExtension } from '@modelcontextprotocol/server/ext/skills';
import { TasksExtension } from '@modelcontextprotocol/server/ext/tasks';
import { VERSION } from '#platform/config';
import { idSchema, Problem } from '#shared/contracts';
import { log } from '#platform/telemetry';
import { type Lifecycle } from '#platform/process';
import { toolCaller } from './call-tool.js';
import type { McpCaller } from './caller.js';
import type { McpServices } from './mcp-services.js';
import { ARTIFACT_TEMPLATE } from './results.js';
import { callsAsTasks } from './tasks.js';

export type Serve = (
  caller: McpCaller,
  request: IncomingMessage,
  response: ServerResponse,
  body: unknown,
) => Promise<void>;

function serverFor(services: McpServices, caller: McpCaller): McpServer {
  const tasks = new TasksExtension(callsAsTasks(services, caller));
  const mcp = new McpServer(
    { name: 'skillyard', version: VERSION },
    {
      capabilities: { resources: { listChanged: false } },
      extensions: [tasks, new SkillsExtension({ source: services.skills.sourceFor(caller) })],
    },
  );
  const { server } = mcp;
  server.registerCapabilities({ tools: {} });
  server.setRequestHandler('tools/list', ({ params }) =>
    services.tools.list(caller, params?.cursor).catch((error: unknown) => {
      throw error instanceof Problem && error.status < 500
        ? new ProtocolError(ProtocolErrorCode.InvalidParams, error.message)
        : error;
    }),
  );
  server.setRequestHandler('tools/call', toolCaller(services, caller, mcp, tasks));
  mcp.registerResource(
    'artifact',
    new ResourceTemplate(ARTIFACT_TEMPLATE, { list: undefined }),
    { description: 'A file that a call made.' },
    async (uri, variables) => {
      const [callId, id] = [idSchema.safeParse(variables.callId).data, idSchema.safeParse(variables.id).data];
      try {
        if (callId && id)
          return { contents: [await services.results.artifact(caller.principal, callId, id)] };
      } catch (error) {
        if (!(error instanceof Problem) || error.code !== 'not_found') throw error;
      }
      throw new ResourceNotFoundError(uri.href);
    },
  );
  return mcp;
}

export function startServer(services: McpServices, lifecycle: Lifecycle): Serve {
  const onerror = (err: Error): void => log.debug({ err }, 'MCP request refused');
  const handler = createMcpHandler(
    ({ authInfo }) => serverFor(services, authInfo?.extra?.caller as McpCaller),
    {
      onerror,
    },
  );
  const serve = toNodeHandler(handler, { onerror });
  return (caller, request, response, body) => {
    // A subscription never ends by itself, and would hold a stopping gateway open.
    if (request.headers['mcp-method'] === 'subscriptions/listen') {
      const end = (): void => void response.destroy();
      lifecycle.stopping.addEventListener('abort', end);
      response.on('close', () => lifecycle.stopping.removeEventListener('abort', end));
    }
    const auth = { token: '', clientId: caller.principal.keyId, scopes: [], extra: { caller } };
    return serve(Object.assign(request, { auth }), response, body);
  };
}
