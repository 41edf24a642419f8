import type { Server } from 'node:http';
import type { Socket } from 'node:net';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import type { Lifecycle } from '#platform/process';

const CHECK_MS = 50;

/** At a stop, lets requests finish, and closes each connection as soon as it carries none. */
export function drainOnStop(adapter: FastifyAdapter, lifecycle: Lifecycle): void {
  const server: Server = adapter.getHttpServer();
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
  });
  lifecycle.onStop('drain', async () => {
    const closer = setInterval(() => {
      server.closeIdleConnections();
      // Browsers open connections in advance, and Node counts a connection as idle only after its first request.
      for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
    }, CHECK_MS);
    await adapter.close();
    clearInterval(closer);
  });
}
