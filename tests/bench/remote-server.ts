// An MCP server that costs as little as one can. It hands out session ids at /sessions, and none at /stateless.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

const inputSchema = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] };
const RESULTS: Record<string, (params: any) => object> = {
  initialize: () => ({
    protocolVersion: '2025-11-25',
    capabilities: { tools: {} },
    serverInfo: { name: 'remote', version: '1' },
  }),
  ping: () => ({}),
  'tools/list': () => ({ tools: [{ name: 'double', description: 'Doubles a number', inputSchema }] }),
  'tools/call': ({ arguments: { n } }) => ({ content: [{ type: 'text', text: String(n * 2) }] }),
};

const counts = { requests: 0, calls: 0 };
const server = createServer({ keepAliveTimeout: 60_000 }, async (request, response) => {
  if (request.url === '/counts') return response.end(JSON.stringify(counts));
  counts.requests++;
  if (request.method !== 'POST') return response.writeHead(request.method === 'DELETE' ? 200 : 405).end();
  const { id, method, params } = (await json(request).catch(() => ({}))) as any;
  if (id === undefined) return response.writeHead(202).end();
  if (method === 'tools/call') counts.calls++;
  if (method === 'initialize' && request.url === '/sessions')
    response.setHeader('mcp-session-id', randomUUID());
  const result = RESULTS[method]?.(params);
  const outcome = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  response
    .setHeader('content-type', 'application/json')
    .end(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
});
server.listen(0, '127.0.0.1', () => process.send!((server.address() as AddressInfo).port));
process.on('disconnect', () => process.exit());
