import type { CallJob } from '#platform/redis';
import { log } from '#platform/telemetry';
import type { CallKey } from '../store/call-row.js';
import type { RunningCall } from './runtime.js';

type OfferedCall = CallKey & Pick<CallJob, 'hasAffinity'>;

export interface LaneWork {
  /** Resolves to true if queued calls of the tenant may have been waiting for this call. */
  execute(call: OfferedCall, releaseSlot: RunningCall['releaseSlot']): Promise<boolean>;
  /** A tenant's oldest queued calls. */
  queued(tenantId: string, limit: number, except: string[]): Promise<string[]>;
}

/**
 * One lane's slots on one worker. Calls that find no slot are not kept here: their tenant is noted,
 * and as slots free up they are read from Postgres, the tenant with the fewest running first.
 */
export class LaneSlots {
  private readonly running = new Map<string, Set<string>>();
  /** Includes the calls that have given up their slot. */
  private readonly unfinished = new Set<Promise<void>>();
  private readonly backlogged = new Set<string>();
  private used = 0;
  private isRefilling = false;
  private isClosed = false;

  constructor(
    private readonly slots: number,
    private readonly tenantShare: number,
    private readonly work: LaneWork,
  ) {}

  /** Starts the calls that fit. `overflowed` is told, before any finishes, if some did not. */
  async offer({ tenantId, callIds, hasAffinity }: CallJob, overflowed: () => void): Promise<void> {
    const room = this.roomForNew(tenantId);
    const started = callIds.slice(0, room).map((id) => this.start({ tenantId, id, hasAffinity }));
    if (room < callIds.length) {
      this.noteBacklog(tenantId);
      overflowed();
    }
    await Promise.all(started);
  }

  /** Starts the call if it fits, and says whether it did. */
  tryStart(tenantId: string, id: string): boolean {
    const fits = this.roomForNew(tenantId) > 0;
    if (fits) void this.start({ tenantId, id });
    return fits;
  }

  noteBacklog(tenantId: string): void {
    this.backlogged.add(tenantId);
    void this.refill();
  }

  /** Starts nothing more, and resolves when the running calls are done. */
  async drain(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.unfinished);
  }

  private countRunning(tenantId: string): number {
    return this.running.get(tenantId)?.size ?? 0;
  }

  /** New calls do not pass those that are waiting. */
  private roomForNew(tenantId: string): number {
    return this.backlogged.has(tenantId) ? 0 : this.roomFor(tenantId);
  }

  private roomFor(tenantId: string): number {
    return this.isClosed
      ? 0
      : Math.min(this.slots - this.used, this.tenantShare - this.countRunning(tenantId));
  }

  /** Resolves when the call's slot is free again. */
  private async start(call: OfferedCall): Promise<void> {
    const { tenantId, id } = call;
    const calls = this.running.get(tenantId) ?? new Set<string>();
    if (calls.has(id)) return;
    this.used += 1;
    this.running.set(tenantId, calls.add(id));
    const { promise: released, resolve: release } = Promise.withResolvers<unknown>();
    const done: Promise<void> = this.work
      .execute(call, release)
      .catch((err: unknown) => log.warn({ err, callId: id }, 'call left to the sweeper'))
      .then(async (hasWaiters) => {
        release(undefined);
        await released;
        this.unfinished.delete(done);
        if (hasWaiters) this.noteBacklog(tenantId);
      });
    this.unfinished.add(done);
    await released;
    this.used -= 1;
    calls.delete(id);
    if (calls.size === 0) this.running.delete(tenantId);
    if (this.backlogged.size > 0) void this.refill();
  }

  private nextTenant(): string | undefined {
    return [...this.backlogged]
      .filter((id) => this.roomFor(id) > 0)
      .sort((a, b) => this.countRunning(a) - this.countRunning(b))[0];
  }

  private async refill(): Promise<void> {
    if (this.isRefilling) return;
    this.isRefilling = true;
    for (let tenantId; (tenantId = this.nextTenant());) {
      const wanted = Math.ceil(this.roomFor(tenantId) / this.backlogged.size);
      this.backlogged.delete(tenantId);
      const ids = await this.work
        .queued(tenantId, wanted, [...(this.running.get(tenantId)?.keys() ?? [])])
        .catch((err: unknown) => {
          log.warn({ err }, 'backlog left to the sweeper');
          return [];
        });
      const room = this.roomFor(tenantId);
      if (ids.length === wanted || ids.length > room) this.backlogged.add(tenantId);
      for (const id of ids.slice(0, room)) void this.start({ tenantId, id });
    }
    this.isRefilling = false;
  }
}
