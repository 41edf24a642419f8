import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { McpServer, ResourceTemplate } from '@modelcontextprotocol/sdk/server/mcp.js';
import { completable } from '@modelcontextprotocol/sdk/server/completable.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { ElicitResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { PIXEL, said } from './support.js';

/** A 2025 server that keeps a count for each session, and offers a prompt and resources. */
function notebook(seen: string[]) {
  const mcp = new McpServer({ name: 'notebook', version: '1' }, { capabilities: { logging: {} } });
  let count = 0;
  mcp.registerTool('count', {}, () => said(String(++count)) as any);
  mcp.registerTool('long', {}, () => said('word '.repeat(20_000)) as any);
  mcp.registerTool('mixed', {}, () => ({
    content: [
      { type: 'image', mimeType: 'image/png', data: PIXEL },
      { type: 'text', text: 'Between.', annotations: { audience: ['user'], priority: 0.5 } },
      { type: 'resource_link', uri: 'note://pages/7', name: 'Seven' },
      { type: 'resource', resource: { uri: 'note://logo', mimeType: 'image/png', blob: PIXEL } },
    ],
  }));
  mcp.registerTool('steps', {}, async ({ _meta, sendNotification }) => {
    for (const progress of [2, 5])
      await sendNotification({
        method: 'notifications/progress',
        params: { progressToken: _meta!.progressToken!, progress, total: 5 },
      });
    return said('Done.') as any;
  });
  mcp.registerTool(
    'ask',
    { inputSchema: { question: z.string() } },
    async ({ question }, { sendRequest }) => {
      const requestedSchema = { type: 'object', properties: { word: { type: 'string' } } } as const;
      const { content } = await sendRequest(
        { method: 'elicitation/create', params: { message: question, requestedSchema } },
        ElicitResultSchema,
      );
      return said(`${question} ${content?.word}`) as any;
    },
  );
  mcp.registerTool('log', { inputSchema: { word: z.string() } }, async ({ word }, { sendNotification }) => {
    for (const level of ['debug', 'error'] as const)
      await sendNotification({
        method: 'notifications/message',
        params: { level, logger: 'pages', data: { word } },
      });
    return said('Done.') as any;
  });
  mcp.registerTool('hang', {}, async ({ signal }) => {
    seen.push('began');
    await once(signal, 'abort');
    seen.push('cancelled');
    return said('') as any;
  });
  mcp.registerPrompt(
    'greet',
    { description: 'Greets.', argsSchema: { who: completable(z.string(), (start) => [`${start}da`]) } },
    ({ who }) => ({ messages: [{ role: 'user', content: { type: 'text', text: `Greet ${who}.` } }] }),
  );
  const read = ({ href }: URL) => ({ contents: [{ uri: href, text: `The text of ${href}` }] });
  mcp.registerResource('index', 'note://index', { mimeType: 'text/plain' }, read);
  mcp.registerResource('page', new ResourceTemplate('note://pages/{n}', { list: undefined }), {}, read);
  return mcp;
}

/** Part of the SSE endpoint's address, which must come back unchanged. In JSON it would be a long integer. */
const SHARD = '12345678901234567890';

/** Serves Streamable HTTP at /mcp, and only the older HTTP+SSE at /sse. */
export async function startNotebook() {
  const sessions = new Map<string, StreamableHTTPServerTransport | SSEServerTransport>();
  const seen: string[] = [];
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, 'http://notebook');
    const id = searchParams.get('sessionId') ?? (request.headers['mcp-session-id'] as string | undefined);
    const known = sessions.get(id ?? '');
    if (known instanceof SSEServerTransport)
      return searchParams.get('shard') === SHARD
        ? known.handlePostMessage(request, response)
        : response.writeHead(421).end();
    if (known) return known.handleRequest(request, response);
    if (id || (pathname === '/sse' && request.method !== 'GET'))
      return response.writeHead(404).end('<html>No</html>');
    if (pathname === '/sse') {
      const transport = new SSEServerTransport(`/messages?shard=${SHARD}`, response);
      sessions.set(transport.sessionId, transport);
      return notebook(seen).connect(transport);
    }
    const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (fresh) => void sessions.set(fresh, transport),
    });
    await notebook(seen).connect(transport);
    return transport.handleRequest(request, response);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    origin,
    url: `${origin}/mcp`,
    sessions,
    seen,
    dropConnections: () => server.closeAllConnections(),
    close: () => server.close().closeAllConnections(),
  };
}
