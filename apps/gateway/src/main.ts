import type { AddressInfo } from 'node:net';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyReply } from 'fastify';
import { localUrl } from '#platform/config';
import { LongLivedRequests, Tenants } from '#security/identity';
import { AuthorizationServer } from '#security/oauth';
import { runService } from '#platform/service';
import { serveConsole } from './console/serve-console.js';
import { GatewayModule } from './gateway.module.js';
import { parseBodies } from './http/bodies.js';
import { capUnreadReplies } from './http/unread-replies.js';
import { drainOnStop } from './http/drain.js';
import { sendProblem } from './http/problem.filter.js';
import { countRequests } from './http/request-metrics.js';
import { serveAuthorization } from './oauth/serve-authorization.js';
import { serveOpenApi } from './openapi/document.js';

await runService('gateway', async ({ config, lifecycle, stores, nestOptions }) => {
  const adapter = new FastifyAdapter({
    forceCloseConnections: 'idle',
    return503OnClosing: false,
    routerOptions: { maxParamLength: 1024 },
    frameworkErrors: (error: Error, _request: unknown, reply: unknown) =>
      sendProblem(reply as FastifyReply, error),
  });
  const app = await NestFactory.create<NestFastifyApplication>(
    { module: GatewayModule, imports: [stores] },
    adapter,
    {
      ...nestOptions,
      bodyParser: false,
    },
  );
  if (config.firstAdminKey) await app.get(Tenants).createFirst(config.firstAdminKey);
  adapter.getInstance().decorate('longLivedRequests', app.get<LongLivedRequests>(LongLivedRequests));
  parseBodies(adapter.getInstance(), config);
  capUnreadReplies(adapter.getInstance(), lifecycle);
  if (config.metricsPort !== undefined) countRequests(adapter.getInstance());
  serveOpenApi(app);
  serveConsole(adapter.getInstance());
  serveAuthorization(adapter.getInstance(), config, app.get(AuthorizationServer));
  drainOnStop(adapter, lifecycle);
  // A tenant that opens thousands of streams at once must not fill the queue of connections to accept.
  await app.listen({ port: config.port, host: config.host, backlog: 4096 });
  // With port 0 the real port is known only now, and links need it.
  Object.assign(config, { port: (app.getHttpServer().address() as AddressInfo).port });
  return { app, ready: { url: localUrl(config) } };
});
