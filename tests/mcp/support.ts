import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll } from '@jest/globals';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { Client as V1Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as V1Transport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { createMcpHandler, McpServer, type ServerOptions } from '@modelcontextprotocol/server';
import type { Api } from '../support/api.js';

export const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

const opened: { close(): unknown }[] = [];
afterAll(() => Promise.all(opened.map((thing) => thing.close())));

export type Served = { name: string; run?: (args: any, context: any) => any; [field: string]: unknown };

export const said = (text: string) => ({ content: [{ type: 'text', text }] });

/** An MCP server on the official SDK. `tools` may be changed while it runs. */
export async function startMcpServer(
  tools: Served[],
  accepts: (token?: string) => boolean = () => true,
  register?: (mcp: McpServer) => void,
  options?: () => ServerOptions,
) {
  const handler = createMcpHandler(() => {
    const mcp = new McpServer({ name: 'upstream', version: '1' }, options?.());
    mcp.server.registerCapabilities({ tools: {} });
    mcp.server.setRequestHandler('tools/list', () => ({
      tools: tools.map(({ run, ...tool }) => ({ inputSchema: { type: 'object' as const }, ...tool })),
    }));
    mcp.server.setRequestHandler(
      'tools/call',
      ({ params }, context) =>
        tools.find(({ name }) => name === params.name)!.run?.(params.arguments, context) ?? said(params.name),
    );
    register?.(mcp);
    return mcp;
  });
  const serve = toNodeHandler(handler);
  const server = createServer((request, response) => {
    if (request.url!.startsWith('/.well-known/oauth-protected-resource') && about.issuer) {
      const metadata = {
        resource: about.resource ?? about.url,
        authorization_servers: [about.issuer],
        scopes_supported: ['notes'],
      };
      response.setHeader('content-type', 'application/json').end(JSON.stringify(metadata));
    } else if (!accepts(/^Bearer (.+)/.exec(request.headers.authorization ?? '')?.[1]))
      response.writeHead(401).end();
    else void serve(request, response);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const close = () => server.close().closeAllConnections();
  opened.push({ close }, handler);
  // With an `issuer`, it publishes OAuth metadata.
  const about = {
    host,
    url: `http://${host}/mcp`,
    close,
    issuer: '',
    resource: undefined as string | undefined,
  };
  return about;
}

export function addConnector(admin: Api, name: string, { url }: { url: string }, settings = {}) {
  return admin.install({ 'connector.json': { name, mcp: { url }, ...settings } });
}

export function progress({ mcpReq }: any, step: number, message?: string) {
  return mcpReq.notify({
    method: 'notifications/progress',
    params: { progressToken: mcpReq._meta.progressToken, progress: step, message },
  });
}

/** The official v2 client, speaking 2026-07-28. */
export async function modernClient(
  { url, key }: Api,
  { query = '', headers = {}, extensions = [] as any[], capabilities = {} } = {},
) {
  const client = new Client(
    { name: 'test', version: '1' },
    { versionNegotiation: { mode: { pin: '2026-07-28' } }, extensions, capabilities },
  );
  const requestInit = { headers: { authorization: `Bearer ${key}`, ...headers } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp${query}`), { requestInit }));
  opened.push(client);
  return client;
}

/** The official 1.x client, speaking 2025-11-25. */
export async function v1Client({ url, key }: Api, { headers = {}, capabilities = {} } = {}) {
  const client = new V1Client({ name: 'test', version: '1' }, { capabilities });
  await client.connect(
    new V1Transport(new URL(`${url}/mcp`), {
      requestInit: { headers: { authorization: `Bearer ${key}`, ...headers } },
    }),
  );
  opened.push(client);
  return client;
}

/** The 1.x client, sending its notifications and answers in batches, as 2025-03-26 allows. */
export async function batchingClient(api: Api, options?: Parameters<typeof v1Client>[1]) {
  const client = await v1Client(api, options);
  const transport = client.transport!;
  const send = transport.send.bind(transport);
  transport.send = (message, sendOptions) =>
    send('id' in message && 'method' in message ? message : ([message] as any), sendOptions);
  return client;
}
