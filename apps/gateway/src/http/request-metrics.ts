import type { FastifyInstance } from 'fastify';
import { Counter } from '#platform/telemetry';

const requests = new Counter({
  name: 'skillyard_http_requests_total',
  help: 'Requests answered.',
  labelNames: ['route', 'status'],
});

export function countRequests(fastify: FastifyInstance): void {
  fastify.addHook('onResponse', ({ method, routeOptions: { url } }, { statusCode }, done) => {
    requests.inc({ route: url ? `${method} ${url}` : 'unknown', status: statusCode });
    done();
  });
}
