import type { FastifyInstance, FastifyReply } from 'fastify';
import type { Lifecycle } from '#platform/process';
import { MIB } from '#shared/contracts';

const CHECK_MS = 250;
const MAX_UNREAD_BYTES = 256 * MIB;

/** Closes a tenant's oldest connections while too much of its replies waits in memory for clients to read it. */
export function capUnreadReplies(fastify: FastifyInstance, lifecycle: Lifecycle): void {
  const open = new Set<FastifyReply>();
  fastify.addHook('onRequest', (_, reply, done) => {
    open.add(reply);
    reply.raw.on('close', () => open.delete(reply));
    done();
  });
  lifecycle.every(CHECK_MS, 'close unread replies', () => {
    const unread = new Map<string | undefined, number>();
    for (const { raw, request } of [...open].toReversed()) {
      // A streamed reply holds one buffer's worth at most.
      if (raw.writableLength <= 2 * raw.writableHighWaterMark) continue;
      const tenantId = request.principal?.tenantId;
      const newer = unread.get(tenantId) ?? 0;
      // A pipelined reply would put off its own `destroy` until its turn.
      if (newer > MAX_UNREAD_BYTES) request.socket.destroy();
      unread.set(tenantId, newer + raw.writableLength);
    }
    return Promise.resolve();
  });
}
