import { createBullBoard } from '@bull-board/api';
import { FastifyAdapter } from '@bull-board/fastify';
import fastify, { type FastifyInstance } from 'fastify';
import type { QueueContents } from '#features/maintenance';
import type { CallQueues } from '#platform/redis';
import { CallAdapter } from './call-adapter.js';

/** Bull Board as an app of its own, which listens on no port. */
export async function createBoard(queues: CallQueues, contents: QueueContents): Promise<FastifyInstance> {
  const serverAdapter = new FastifyAdapter();
  createBullBoard({
    serverAdapter,
    queues: queues.all().map(({ queue, ...key }) => new CallAdapter(queue, key, contents)),
    options: { uiConfig: { boardTitle: 'Skillyard', miscLinks: [{ text: 'Console', url: '/console' }] } },
  });
  const board = fastify();
  // The board's page links to fonts on another host.
  board.addHook('onSend', (_request, reply, payload, done) => {
    const isPage = typeof payload === 'string' && String(reply.getHeader('content-type')).includes('html');
    done(null, isPage ? payload.replace(/<link href="https:[^>]*>/g, '') : payload);
  });
  await board.register(serverAdapter.registerPlugin(), { prefix: '/queues' });
  return board;
}
