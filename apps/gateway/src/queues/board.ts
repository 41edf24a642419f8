import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { FastifyAdapter } from '@bull-board/fastify';
import fastify, { type FastifyInstance } from 'fastify';
import type { CallQueues } from '#redis';

/** Bull Board as an app of its own, which listens on no port. */
export async function createBoard(queues: CallQueues): Promise<FastifyInstance> {
  const serverAdapter = new FastifyAdapter();
  createBullBoard({
    serverAdapter,
    queues: queues.all().map((queue) => new BullMQAdapter(queue, { readOnlyMode: true })),
    options: { uiConfig: { boardTitle: 'Skillyard', miscLinks: [{ text: 'Console', url: '/console' }] } },
  });
  const board = fastify();
  await board.register(serverAdapter.registerPlugin(), { prefix: '/queues' });
  return board;
}
