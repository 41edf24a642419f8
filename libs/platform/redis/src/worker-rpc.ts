import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { DelayedError } from 'bullmq';
import { z } from 'zod';
import { checkStored, opaqueObject, Problem, PROBLEM_STATUS, type ProblemCode } from '#shared/contracts';
import { isDatabaseOutage } from '#platform/database';
import { Lifecycle, TenantLimiter, TenantPermit } from '#platform/process';
import { log } from '#platform/telemetry';
import { Bus, type Topic } from './bus.js';
import { isRedisOutage, RedisConnection } from './connection.js';

/** A request to a worker that is not a tool call, such as moving a file. */
export interface RpcMethod<Input, Output> {
  name: string;
  timeoutMs: number;
  input: z.ZodType<Input>;
  output: z.ZodType<Output>;
}

interface ForTenant {
  tenantId: string;
}

const jobSchema = z.object({
  id: z.string(),
  replyTo: z.string(),
  deadline: z.number(),
  input: z.object({ tenantId: z.string() }),
});
type RpcJob = z.infer<typeof jobSchema>;

const replySchema = z.object({
  id: z.string(),
  output: z.unknown().optional(),
  problem: z
    .object({
      code: z.enum(Object.keys(PROBLEM_STATUS) as ProblemCode[]),
      message: z.string(),
      extra: opaqueObject,
    })
    .optional(),
});
type Reply = z.infer<typeof replySchema>;

const CONCURRENCY = 6;
/** How many concurrent requests a tenant may have. Further requests return to the queue for a moment. */
const TENANT_SHARE = 2;
const PUT_BACK_MS = 100;
/** How many requests for one method a tenant may have in the shared queue, from each process. */
const MAX_QUEUED = 8;

export function toProblem(err: unknown, method: string): Problem {
  if (err instanceof Problem) return err;
  const isOutage = isDatabaseOutage(err) || isRedisOutage(err);
  log[isOutage ? 'warn' : 'error']({ err, method }, 'rpc failed');
  return isOutage
    ? new Problem(
        'unavailable',
        `The worker could not reach a store during "${method}". Try again shortly.`,
        { retryAfter: 1 },
      )
    : new Problem('internal', `The worker failed at "${method}".`);
}

/** Request and reply over BullMQ. Requests are not durable, and their input must hold no secret. */
@Injectable()
export class WorkerRpc {
  private readonly replies: Topic<Reply> = { name: `rpc-replies:${randomUUID()}`, schema: replySchema };
  private readonly waiting = new Map<string, (reply: Reply) => void>();
  private readonly limiters = new Map<string, TenantLimiter>();

  constructor(
    private readonly redis: RedisConnection,
    private readonly bus: Bus,
    private readonly lifecycle: Lifecycle,
  ) {
    bus.subscribe(this.replies, (reply) => this.waiting.get(reply.id)?.(reply));
  }

  async request<Input extends ForTenant, Output>(
    { name, timeoutMs, output }: RpcMethod<Input, Output>,
    input: Input,
  ): Promise<Output> {
    this.redis.assertReady();
    const id = randomUUID();
    const { promise, resolve } = Promise.withResolvers<Reply | undefined>();
    const deadline = Date.now() + timeoutMs;
    const timer = setTimeout(resolve, timeoutMs, undefined);
    const permit = new TenantPermit(this.findLimiter(name), input.tenantId, new AbortController().signal);
    this.waiting.set(id, resolve);
    try {
      if (await Promise.race([permit.acquire().then(() => true), promise]))
        await this.redis
          .queue<RpcJob>(`rpc.${name}`)
          .add(name, { id, replyTo: this.replies.name, deadline, input });
      const reply = await promise;
      if (!reply) throw new Problem('unavailable', `No worker finished "${name}" in time. Try again.`);
      if (!reply.problem) return checkStored(output, reply.output);
      throw new Problem(reply.problem.code, reply.problem.message, reply.problem.extra);
    } finally {
      permit.release();
      clearTimeout(timer);
      this.waiting.delete(id);
    }
  }

  serve<Input extends ForTenant, Output>(
    { name, input: inputSchema }: RpcMethod<Input, Output>,
    handle: (input: Input, signal: AbortSignal) => Promise<Output>,
  ): void {
    const running = new Map<Promise<void>, string>();
    const run = async ({ id, replyTo, deadline, input }: RpcJob): Promise<void> => {
      if (deadline <= Date.now()) return;
      const topic: Topic<Reply> = { name: replyTo, schema: replySchema };
      try {
        const output = await handle(
          checkStored(inputSchema, input),
          AbortSignal.timeout(deadline - Date.now()),
        );
        this.bus.publish(topic, { id, output: output ?? null });
      } catch (err) {
        const { code, message, extra } = toProblem(err, name);
        this.bus.publish(topic, { id, problem: { code, message, extra } });
      }
    };
    this.redis.consume(`rpc.${name}`, jobSchema, CONCURRENCY, async (job, token) => {
      const { tenantId } = job.data.input;
      if ([...running.values()].filter((holder) => holder === tenantId).length >= TENANT_SHARE) {
        await job.moveToDelayed(Date.now() + PUT_BACK_MS, token);
        throw new DelayedError();
      }
      const work = run(job.data).finally(() => running.delete(work));
      running.set(work, tenantId);
      return work;
    });
    this.lifecycle.onStop('drain', () => Promise.all(running.keys()));
  }

  private findLimiter(method: string): TenantLimiter {
    const limiter =
      this.limiters.get(method) ??
      new TenantLimiter({ what: `"${method}" requests`, perTenant: MAX_QUEUED, maxWaiting: 10_000 });
    this.limiters.set(method, limiter);
    return limiter;
  }
}
