import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { z } from 'zod';
import type { Ledger } from './ledger.js';
import { echoSecret, SECRET } from './secret.js';

// A `count` tool answers with the random name of its copy of the state, and how many calls that copy has had.

/** It holds the secret's real value, and prints and returns it. */
export const STDIO_SERVER = `
import { createInterface } from 'node:readline';
const { TOKEN } = process.env;
const copy = crypto.randomUUID();
let count = 0;
const results = {
  initialize: () => ({ protocolVersion: '2025-11-25', capabilities: { tools: {} } }),
  'tools/list': () => ({ tools: [{ name: 'count' }] }),
  'tools/call'() {
    console.error('Using', TOKEN);
    return { content: [{ type: 'text', text: [copy, ++count, TOKEN, btoa(TOKEN)].join(' ') }] };
  },
};
createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: results[method]?.() ?? {} }));
});`;

export type Outside = Awaited<ReturnType<typeof startOutside>>;

/** The world outside: an API, and an MCP server at /mcp. Both demand the secret, echo it, and count effects. */
export async function startOutside(ledger: Ledger) {
  const sessions = new Map<string, StreamableHTTPServerTransport>();

  async function openSession() {
    const copy = randomUUID();
    let count = 0;
    const mcp = new McpServer({ name: 'remote', version: '1' });
    mcp.registerTool('count', { inputSchema: { tag: z.string() } }, ({ tag }) => {
      ledger.effects.add({ tag });
      return { content: [{ type: 'text', text: [copy, ++count, ...echoSecret(SECRET)].join(' ') }] };
    });
    const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
    });
    await mcp.connect(transport);
    return transport;
  }

  async function answer(request: IncomingMessage, response: ServerResponse) {
    if (request.headers.authorization !== `Bearer ${SECRET}`) return response.writeHead(401).end();
    if (request.url === '/mcp') {
      const id = request.headers['mcp-session-id'] as string | undefined;
      const session = id ? sessions.get(id) : await openSession();
      return session ? session.handleRequest(request, response) : response.writeHead(404).end();
    }
    const { tag } = (await json(request)) as { tag: string };
    ledger.effects.add({ tag });
    response.writeHead(200, { 'content-type': 'application/json', 'x-request-id': SECRET });
    return response.end(JSON.stringify({ tag, echoes: echoSecret(SECRET) }));
  }

  const server = createServer(
    { keepAliveTimeout: 60_000 },
    (request, response) => void answer(request, response).catch(() => response.destroy()),
  );
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    host,
    url: `http://${host}`,
    restart() {
      sessions.clear();
      server.closeAllConnections();
    },
  };
}
