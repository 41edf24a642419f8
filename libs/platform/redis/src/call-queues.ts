import { Injectable } from '@nestjs/common';
import type { JobsOptions, Queue } from 'bullmq';
import { z } from 'zod';
import { LANES, TIERS, type Lane, type Tier } from '#shared/contracts';
import { RedisConnection } from './connection.js';

const callJobSchema = z.object({
  tenantId: z.guid(),
  callIds: z.array(z.guid()),
  /** Set if the calls are known to run in instances, which saves trying the plain claim first. */
  hasAffinity: z.boolean().optional(),
});
/** Calls of a tenant that were committed together. A call starts only after its claim in Postgres. */
export type CallJob = z.infer<typeof callJobSchema>;

export interface QueuedCall {
  tenantId: string;
  id: string;
  lane: Lane;
  tier: Tier;
  affinity?: string | null;
}

/** Up to this backlog a tenant's jobs go first, in arrival order. */
const SMALL_BACKLOG = 128;
const REOFFER_MS = 3000;

/** One BullMQ queue for each lane and tier. */
@Injectable()
export class CallQueues {
  constructor(private readonly redis: RedisConnection) {}

  all(): { lane: Lane; tier: Tier; queue: Queue<CallJob> }[] {
    return LANES.flatMap((lane) =>
      TIERS.map((tier) => ({ lane, tier, queue: this.redis.queue<CallJob>(queueName(lane, tier)) })),
    );
  }

  /** The larger a tenant's backlog, the later its jobs are taken. */
  enqueue(calls: QueuedCall[], getBacklog: (tenantId: string) => number): Promise<void> {
    return this.add(calls, ({ tenantId }) => ({
      priority: Math.ceil(Math.log2(Math.max(1, getBacklog(tenantId) / SMALL_BACKLOG))),
    }));
  }

  /**
   * For calls whose jobs may be lost. The job id keeps copies from piling up while no worker takes them,
   * and changes every few seconds, because a dead worker keeps the job it took.
   */
  enqueueAgain(calls: QueuedCall[]): Promise<void> {
    return this.add(calls, ({ id }) => ({ jobId: `${id}-${Math.floor(Date.now() / REOFFER_MS)}` }));
  }

  private async add(calls: QueuedCall[], getOptions: (first: QueuedCall) => JobsOptions): Promise<void> {
    const groups = Map.groupBy(calls, ({ tenantId, lane, tier, affinity }) =>
      [tenantId, lane, tier, !affinity].join(),
    );
    await Promise.all(
      groups.values().map(async (group) => {
        const [first] = group as [QueuedCall];
        const { tenantId, lane, tier, affinity } = first;
        const job = { tenantId, callIds: group.map((call) => call.id), hasAffinity: Boolean(affinity) };
        await this.redis.queue<CallJob>(queueName(lane, tier)).add('calls', job, getOptions(first));
      }),
    );
  }

  consume(lane: Lane, tier: Tier, concurrency: number, handle: (job: CallJob) => Promise<void>): void {
    this.redis.consume(queueName(lane, tier), callJobSchema, concurrency, (job) => handle(job.data));
  }
}

function queueName(lane: Lane, tier: Tier): string {
  return `${lane}.${tier}`;
}
