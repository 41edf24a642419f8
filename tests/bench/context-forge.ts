import { execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { promisify } from 'node:util';
import { pythonWithPackages } from '../openapi/python.js';
import { freePorts } from '../support/ports.js';
import { newDatabase } from '../support/stack.js';
import type { Stores } from '../support/stores.js';
import { until } from '../support/until.js';

const ADMIN = 'admin@example.com';

/** What its tuning guide turns off for the most MCP calls a second. Its telemetry is among these. */
const TURNED_OFF = `
  MCPGATEWAY_UI_ENABLED MCPGATEWAY_ADMIN_API_ENABLED MCPGATEWAY_A2A_ENABLED MCPGATEWAY_CATALOG_ENABLED LLMCHAT_ENABLED
  PLUGINS_ENABLED OBSERVABILITY_ENABLED OTEL_ENABLE_OBSERVABILITY ENABLE_METRICS AUDIT_TRAIL_ENABLED
  SECURITY_LOGGING_ENABLED STRUCTURED_LOGGING_DATABASE_ENABLED DB_METRICS_RECORDING_ENABLED TOKEN_USAGE_LOGGING_ENABLED
  MCPGATEWAY_PERFORMANCE_NET_CONNECTIONS_ENABLED CORRELATION_ID_ENABLED COMPRESSION_ENABLED PERFORMANCE_TRACKING_ENABLED
  METRICS_AGGREGATION_ENABLED METRICS_ROLLUP_ENABLED MCPGATEWAY_ELICITATION_ENABLED MCPGATEWAY_TOOL_CANCELLATION_ENABLED
  SSE_KEEPALIVE_ENABLED DCR_ENABLED OAUTH_DISCOVERY_ENABLED USE_STATEFUL_SESSIONS`;

/** The rest of that guide. The caches of credentials, the registry and tools are on by default. */
const TUNING = {
  CACHE_TYPE: 'redis',
  DB_POOL_CLASS: 'queue',
  DB_POOL_SIZE: '20',
  DB_MAX_OVERFLOW: '10',
  // Only PgBouncer makes the check of each connection worth its cost.
  DB_POOL_PRE_PING: 'false',
  AUTH_CACHE_USER_TTL: '300',
  AUTH_CACHE_TEAM_TTL: '300',
  AUTH_CACHE_TEAMS_TTL: '300',
  AUTH_CACHE_ROLE_TTL: '300',
  AUTH_CACHE_REVOCATION_TTL: '120',
  HTTPX_MAX_CONNECTIONS: '200',
  HTTPX_MAX_KEEPALIVE_CONNECTIONS: '100',
  LOG_LEVEL: 'ERROR',
  DISABLE_ACCESS_LOG: 'true',
  // Its limit of 100 calls a minute would refuse the load.
  RATE_LIMITING_ENABLED: 'false',
  // The relayed server speaks a 2025 revision, so asking for a later one would only cost a request.
  MCP_CLIENT_CONNECT_MODE: 'legacy',
};

const makeSecret = () => `Aa1!${randomBytes(32).toString('base64url')}`;

/** IBM's ContextForge under Gunicorn, with a worker for each core, on the run's Postgres and Redis. */
export async function startContextForge({ folder, redis }: Stores) {
  const python = pythonWithPackages('tests/bench/requirements.txt');
  const [port] = await freePorts(1);
  const [url, databaseUrl] = [`http://127.0.0.1:${port}`, await newDatabase()];
  const { username, pathname, searchParams } = new URL(databaseUrl);
  const env = {
    ...Object.fromEntries(TURNED_OFF.match(/\w+/g)!.map((name) => [name, 'false'])),
    ...TUNING,
    HOME: folder,
    HOST: '127.0.0.1',
    PORT: String(port),
    DATABASE_URL: `postgresql+psycopg://${username}@${pathname}?host=${searchParams.get('host')}`,
    REDIS_URL: `unix://${redis.url}?db=1`,
    SSRF_ALLOW_LOCALHOST: 'true',
    AUTH_REQUIRED: 'true',
    JWT_SECRET_KEY: makeSecret(),
    AUTH_ENCRYPTION_SECRET: makeSecret(),
    BASIC_AUTH_PASSWORD: makeSecret(),
    DEFAULT_USER_PASSWORD: makeSecret(),
    PLATFORM_ADMIN_EMAIL: ADMIN,
    PLATFORM_ADMIN_PASSWORD: makeSecret(),
    ADMIN_REQUIRE_PASSWORD_CHANGE_ON_BOOTSTRAP: 'false',
  };
  const options = { env, cwd: folder };
  const flags = `--worker-class uvicorn.workers.UvicornWorker --workers ${availableParallelism()} --timeout 600`;
  const server = spawn(
    python,
    `-m gunicorn ${flags} --preload --reuse-port --bind 127.0.0.1:${port} --log-level error mcpgateway.main:app`.split(
      ' ',
    ),
    { ...options, stdio: ['ignore', 'ignore', 'inherit'] },
  );
  process.on('exit', () => server.kill());
  const exited = once(server, 'exit');
  const makeToken = `-m mcpgateway.utils.create_jwt_token --username ${ADMIN} --admin --exp 60`;
  const key = (await promisify(execFile)(python, makeToken.split(' '), options)).stdout.trim();
  const isReady = () =>
    fetch(`${url}/ready`).then(
      ({ ok }) => ok,
      () => false,
    );
  await Promise.race([
    until(isReady, 300_000),
    exited.then(() => Promise.reject(new Error('ContextForge did not start.'))),
  ]);

  async function send(method: string, path: string, body?: object): Promise<any> {
    const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
    const response = await fetch(url + path, { method, headers, body: body && JSON.stringify(body) });
    if (!response.ok) throw new Error(`ContextForge refused ${path}: ${await response.text()}`);
    return response.json();
  }

  return {
    url,
    key,
    databaseUrl,
    /** Puts a server's only tool behind a virtual server, and gives that endpoint's path and the tool's name there. */
    async relay(name: string, serverUrl: string) {
      await send('POST', '/gateways', { name, url: serverUrl, transport: 'STREAMABLEHTTP' });
      const tool = (await send('GET', '/tools')).find((listed: any) => listed.name.startsWith(name));
      const { id } = await send('POST', '/servers', { server: { name, associated_tools: [tool.id] } });
      return { path: `/servers/${id}/mcp`, tool: tool.name as string };
    },
    async stop() {
      server.kill();
      await exited;
    },
  };
}
