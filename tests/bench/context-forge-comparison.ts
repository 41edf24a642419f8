import assert from 'node:assert';
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { query, type Stack } from '../support/stack.js';
import type { Stores } from '../support/stores.js';
import { startContextForge } from './context-forge.js';
import { drive, heading, median, repeat, report, type Work } from './load.js';
import { newAgent } from './product.js';

const CONNECTIONS = 32;
const REVISION = '2025-11-25';
const SERVERS = { sessions: 'A server with sessions', stateless: 'A server without sessions' };

interface Endpoint {
  name: string;
  url: string;
  key?: string;
  path: string;
  tool: string;
  seconds: number;
}

async function post({ url, path, key }: Endpoint, message: object, headers = {}) {
  const response = await fetch(url + path, {
    method: 'POST',
    headers: {
      ...(key && { authorization: `Bearer ${key}` }),
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...headers,
    },
    body: JSON.stringify({ jsonrpc: '2.0', ...message }),
  });
  await response.arrayBuffer();
  return response;
}

/** The headers of a new MCP session. ContextForge names no session, but only reuses its own for a client that does. */
async function openSession(endpoint: Endpoint) {
  const params = { protocolVersion: REVISION, capabilities: {}, clientInfo: { name: 'bench', version: '1' } };
  const response = await post(endpoint, { id: 0, method: 'initialize', params });
  assert.equal(response.status, 200);
  const headers = {
    'mcp-protocol-version': REVISION,
    'mcp-session-id': response.headers.get('mcp-session-id') ?? randomUUID(),
  };
  await post(endpoint, { method: 'notifications/initialized' }, headers);
  return headers;
}

/** Opens a session for each connection, and gives a function that puts load on them. */
async function connect(endpoint: Endpoint, serverUrl: string) {
  const sessions = await repeat(CONNECTIONS, () => openSession(endpoint));
  let id = 0;
  const work: Work = {
    path: endpoint.path,
    headers: (connection) => sessions[connection]!,
    request: (n) => ({
      jsonrpc: '2.0',
      id: ++id,
      method: 'tools/call',
      params: { name: endpoint.tool, arguments: { n } },
    }),
    check: ({ result }, n) => assert.equal(result.content[0].text, String(n * 2)),
  };
  // A new connection may reach another of ContextForge's workers, and each opens a session of its own with the server.
  await repeat(6, () => drive(endpoint, work, CONNECTIONS, CONNECTIONS));
  const count = async (): Promise<any> => (await fetch(`${serverUrl}/counts`)).json();
  return async () => {
    const before = await count();
    const figures = await drive(endpoint, work, CONNECTIONS, endpoint);
    const after = await count();
    assert.equal(after.calls - before.calls, figures.calls, 'Each call should reach the server once.');
    return { ...figures, requests: (after.requests - before.requests) / figures.calls };
  };
}

async function compare(title: string, endpoints: Endpoint[], serverUrl: string) {
  const loads: Awaited<ReturnType<typeof connect>>[] = [];
  for (const endpoint of endpoints) loads.push(await connect(endpoint, serverUrl));
  const [, ...rounds] = await repeat(4, async () => {
    const round = [];
    for (const load of loads) round.push(await load());
    return round;
  });
  const rows = endpoints.map((_, side) =>
    (['perSecond', 'p50', 'p99', 'requests'] as const).map((figure) =>
      median(rounds.map((round) => round[side]![figure])),
    ),
  );
  const columns = ['Calls/s', 'p50 ms', 'p99 ms', 'Requests to the server, each call', 'Ratio', 'Target'];
  heading(`${title}, ${CONNECTIONS} connections`, 'Through', ...columns);
  for (const [side, row] of rows.entries())
    report(endpoints[side]!.name, ...row, ...(side === 0 ? [row[0]! / rows[1]![0]!, '5 or more'] : ['', '']));
}

/** The tables that hold many rows, which after a run are those that record calls. */
async function listFilledTables(databaseUrl: string) {
  await query(databaseUrl, 'ANALYZE');
  const tables = await query(
    databaseUrl,
    'SELECT relname, n_live_tup FROM pg_stat_user_tables WHERE n_live_tup > 200 ORDER BY 2 DESC',
  );
  return tables.map(({ relname, n_live_tup }) => `${relname} (${n_live_tup})`).join(', ') || 'none';
}

/** Skillyard and ContextForge relay the same MCP server, and take turns. The first round only warms them up. */
export async function peer(stack: Stack, stores: Stores) {
  const server = fork(new URL('remote-server.js', import.meta.url));
  const serverUrl = `http://127.0.0.1:${(await once(server, 'message'))[0]}`;
  const forge = await startContextForge(stores);
  for (const [name, title] of Object.entries(SERVERS)) {
    const { admin, agent } = await newAgent(stack);
    await admin.install({ 'connector.json': { name, mcp: { url: `${serverUrl}/${name}` } } });
    const gateways = [
      {
        name: 'Skillyard',
        url: agent.url,
        key: agent.key,
        path: '/mcp',
        tool: `${name}__double`,
        seconds: 5,
      },
      { name: 'ContextForge', ...forge, ...(await forge.relay(name, `${serverUrl}/${name}`)), seconds: 5 },
    ];
    for (const gateway of gateways)
      assert.equal((await post({ ...gateway, key: undefined }, { id: 0, method: 'tools/list' })).status, 401);
    const direct = { name: 'No gateway', url: serverUrl, path: `/${name}`, tool: 'double', seconds: 1 };
    await compare(title, [...gateways, direct], serverUrl);
  }
  heading('Tables of over 200 rows afterwards', 'Gateway', 'Tables (rows)');
  report('Skillyard', await listFilledTables(stack.env.SKILLYARD_DATABASE_URL!));
  report('ContextForge', await listFilledTables(forge.databaseUrl));
  await forge.stop();
  server.disconnect();
}
