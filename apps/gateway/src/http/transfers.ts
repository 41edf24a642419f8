import { finished, type Readable, type Writable } from 'node:stream';
import type { FastifyRequest } from 'fastify';
import type { LongLivedRequests } from '#security/identity';

declare module 'fastify' {
  interface FastifyInstance {
    longLivedRequests: LongLivedRequests;
  }
}

/** Breaks the connection if the caller's credential ends before `body`, the request's or the reply's, does. */
export function endWithCredential(
  { principal, server, socket }: FastifyRequest,
  body: Readable | Writable,
): void {
  if (!principal || socket.destroyed) return;
  const { close } = server.longLivedRequests.openTransfer(principal, () => socket.destroy());
  // Node never ends a request's body if the client leaves after an early reply.
  socket.once('close', close);
  finished(body, () => {
    socket.off('close', close);
    close();
  });
}
