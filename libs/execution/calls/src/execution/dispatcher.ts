import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { Config } from '#platform/config';
import type { Lane } from '#shared/contracts';
import { Database } from '#platform/database';
import { Bus, CallQueues, type Topic } from '#platform/redis';
import { Lifecycle } from '#platform/process';
import { Heartbeat } from '#platform/service';
import { InstanceHost } from '../instances/instance-host.js';
import { Backlog } from '../admission/backlog.js';
import { CallWriter } from '../store/call-writer.js';
import { isNextOnInstance } from '../store/instance-statements.js';
import { KEY_IS_LIVE } from '../store/statements.js';
import { Executor } from './executor.js';
import { LaneSlots } from './lane.js';
import { Leases } from './leases.js';
import { Runtimes } from './runtimes.js';
import { WORKER_STOPPED } from './stop-reasons.js';

/** Longer than the sweeper takes to offer a waiting call again, which renews its hint. */
const HINT_MS = 10_000;

/** Connects this worker to the queues of the lanes and tiers it serves, and drains it at the end. */
@Injectable()
export class Dispatcher implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly queues: CallQueues,
    private readonly heartbeat: Heartbeat,
    private readonly runtimes: Runtimes,
    private readonly executor: Executor,
    private readonly leases: Leases,
    private readonly writer: CallWriter,
    private readonly backlog: Backlog,
    private readonly instances: InstanceHost,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const { workerLanes, workerTiers } = this.config;
    const lanes = new Map(workerLanes.map((lane) => [lane, this.serve(lane)]));
    this.backlog.startHere = ({ tenantId, id, lane, tier }) =>
      workerTiers.includes(tier) && (lanes.get(lane)?.tryStart(tenantId, id) ?? false);
    await this.heartbeat.offer(() => ({
      lanes: workerLanes,
      tiers: workerTiers,
      missing: this.runtimes.listUnavailable(),
    }));
    this.lifecycle.onStop('drain', async () => {
      const deadline = setTimeout(() => this.leases.stopAll(WORKER_STOPPED), this.config.drainMs);
      await Promise.allSettled(lanes.values().map((lane) => lane.drain()));
      clearTimeout(deadline);
      await this.instances.closeAll();
    });
  }

  private serve(lane: Lane): LaneSlots {
    const { workerTiers, tenantSharePercent, sandboxSlots, inProcessSlots } = this.config;
    const count = lane === 'sandbox' ? sandboxSlots : inProcessSlots;
    // Tells other workers of a call that this worker has no slot for, or that belongs to another worker.
    const overflow: Topic<{ tenantId: string; workerId: string }> = {
      name: `overflow:${lane}`,
      schema: z.object({ tenantId: z.guid(), workerId: z.string() }),
    };
    const { workerId } = this.heartbeat;
    // Only these tenants can have a call that waits for another to leave its instance.
    const hinted = new LRUCache<string, true>({ max: 10_000, ttl: HINT_MS });
    const announceOverflow = (tenantId: string): void => {
      hinted.set(tenantId, true);
      this.bus.publish(overflow, { tenantId, workerId });
    };
    const slots = new LaneSlots(count, Math.max(1, Math.floor((count * tenantSharePercent) / 100)), {
      execute: async ({ tenantId, id, hasAffinity }, releaseSlot) => {
        await this.runtimes.whenLaneOpens(lane);
        if (this.lifecycle.stopping.aborted) return false;
        const askedAt = performance.now();
        const call =
          (hasAffinity ? undefined : await this.writer.claim({ tenantId, id })) ??
          (await this.writer.claimOnInstance({ tenantId, id, workerId }));
        if (!call) return false;
        if (call === 'waiting') announceOverflow(tenantId);
        else await this.executor.execute(call, askedAt, releaseSlot);
        return call === 'waiting' || (call.affinity !== null && hinted.has(tenantId));
      },
      queued: async (tenantId, limit, except) => {
        const { rows } = await this.database.allTenants.pool.query<{ id: string }>(
          `SELECT id FROM calls c
           WHERE tenant_id = $1 AND finished_at IS NULL AND status = 'queued' AND lane = $2 AND tier = ANY ($3)
             AND id <> ALL ($4) AND ${KEY_IS_LIVE} AND (affinity IS NULL OR ${isNextOnInstance('$6', 'tenant_id = $1')})
           ORDER BY id LIMIT $5`,
          [tenantId, lane, workerTiers, except, limit, workerId],
        );
        return rows.map(({ id }) => id);
      },
    });

    this.bus.subscribe(overflow, (hint) => {
      hinted.set(hint.tenantId, true);
      if (hint.workerId !== workerId) slots.noteBacklog(hint.tenantId);
    });
    for (const tier of workerTiers) {
      // More takers than slots, so that a full lane still hears of a tenant with nothing running.
      this.queues.consume(lane, tier, count + 1, (job) =>
        slots.offer(job, () => announceOverflow(job.tenantId)),
      );
    }
    return slots;
  }
}
