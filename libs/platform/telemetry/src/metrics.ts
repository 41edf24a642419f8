import { once } from 'node:events';
import { createServer } from 'node:http';
import { collectDefaultMetrics, register } from 'prom-client';

// Label values must come from a fixed set: never a tenant, key, user or installed tool.
export { Counter, Gauge, Histogram } from 'prom-client';

export const SECONDS_BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300];

/** Serves `/metrics`, `/healthz` and `/readyz` apart from the public port. `check` throws if the process cannot work. */
export async function serveMetrics(
  host: string,
  port: number,
  check: () => Promise<unknown>,
): Promise<{ port: number; close(): void }> {
  collectDefaultMetrics();
  const answer = async (url?: string): Promise<[status: number, body: string]> => {
    if (url === '/metrics') return [200, await register.metrics()];
    if (url === '/readyz') await check();
    else if (url !== '/healthz') return [404, 'Try /metrics, /healthz or /readyz.\n'];
    return [200, 'ok\n'];
  };
  const server = createServer(({ url }, response) => {
    answer(url).then(
      ([status, body]) => response.writeHead(status, { 'content-type': register.contentType }).end(body),
      () => response.writeHead(503).end('A store cannot be reached.\n'),
    );
  });
  await once(server.listen(port, host), 'listening');
  return { port: (server.address() as { port: number }).port, close: () => server.close() };
}
