// The baseline: the usual way to put calls on BullMQ, with no authentication, policy, limits or audit.
import { PrismaPg } from '@prisma/adapter-pg';
import { Queue, QueueEvents, Worker } from 'bullmq';
import Fastify from 'fastify';
import { Redis } from 'ioredis';
import { evaluate } from '../../../libs/features/builtins/src/basics/arithmetic.js';

const { ROLE, DATABASE_URL, REDIS_URL } = process.env;
const { PrismaClient } = await import(new URL('client/client.ts', import.meta.url).href);
const prisma = new PrismaClient({ adapter: new PrismaPg({ connectionString: DATABASE_URL, max: 20 }) });
const options = { connection: new Redis(REDIS_URL!, { maxRetriesPerRequest: null }), prefix: 'textbook' };
process.on('disconnect', () => process.exit());

if (ROLE === 'worker') {
  const run = async ({ data: { id } }: any) => {
    const { args } = await prisma.job.update({ where: { id }, data: { status: 'running' } });
    const result = { value: evaluate(args.expression).value };
    await prisma.job.update({ where: { id }, data: { status: 'succeeded', result } });
    return result;
  };
  await new Worker('jobs', run, { ...options, concurrency: 64 }).waitUntilReady();
  process.send!({});
} else {
  const queue = new Queue('jobs', {
    ...options,
    defaultJobOptions: { removeOnComplete: 1000 },
  }).setMaxListeners(0);
  const events = new QueueEvents('jobs', options).setMaxListeners(0);
  await events.waitUntilReady();
  const app = Fastify().post('/v1/calls', async ({ body }: any) => {
    const { id } = await prisma.job.create({ data: { status: 'queued', args: body.args } });
    const job = await queue.add('job', { id });
    return { id, status: 'succeeded', data: await job.waitUntilFinished(events) };
  });
  process.send!({ url: await app.listen({ host: '127.0.0.1', port: 0 }) });
}
