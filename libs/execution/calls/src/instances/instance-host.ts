import { Injectable, type OnModuleInit } from '@nestjs/common';
import pLimit from 'p-limit';
import { Config } from '#platform/config';
import { Problem, type Tenant } from '#shared/contracts';
import { Lifecycle } from '#platform/process';
import { Bus } from '#platform/redis';
import { Heartbeat } from '#platform/service';
import { log } from '#platform/telemetry';
import type { ClaimedCall } from '../store/call-writer.js';
import { INSTANCES_ENDED, InstanceStore } from '../store/instance-store.js';
import type { Instance, InstanceSpec } from './instance.js';

const CHECK_MS = 1000;

interface StartedInstance {
  id: string;
  instance: Instance;
  version?: string;
  savedLog?: string;
  /** Until when, on `performance.now()`, arriving calls count as the first after a loss of state. */
  restartedUntil: number;
  /** The loss has not reached a caller yet, since a call that was stopped may have ended without it. */
  isLossUnreported: boolean;
  /** The call that is to report the loss, until its stored result shows whether it did. */
  reporterId?: string;
}

/** This worker's side of one affinity. */
class InstanceEntry {
  /** Starts and closes happen one at a time, so that there is never a second copy. */
  readonly changeQueue = pLimit(1);
  /** Queues calls that may not overlap. Claims keep them apart too, unless this worker froze past a lease. */
  readonly exclusiveCallQueue = pLimit(1);
  started?: StartedInstance;
  /** The calls that use the instance or wait for it. */
  activeCalls = 0;
  usedAt = performance.now();

  constructor(
    readonly tenantId: string,
    readonly affinity: string,
  ) {}
}

export type InstanceCall = Pick<ClaimedCall, 'id' | 'affinity' | 'overlap' | 'instanceId'> & {
  tenant: Tenant;
  signal: AbortSignal;
};

/** Holds this worker's instances, and closes those that are idle, surplus or no longer in the table. */
@Injectable()
export class InstanceHost implements OnModuleInit {
  private readonly entries = new Map<string, InstanceEntry>();

  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly bus: Bus,
    private readonly heartbeat: Heartbeat,
    private readonly store: InstanceStore,
  ) {}

  onModuleInit(): void {
    this.lifecycle.every(CHECK_MS, 'close unwanted instances', () => this.closeUnwanted());
    this.bus.subscribe(INSTANCES_ENDED, () => {
      this.closeUnwanted().catch((err: unknown) => log.warn({ err }, 'instances not checked'));
    });
  }

  /** For a stopping worker, once its calls have ended. */
  async closeAll(): Promise<void> {
    await Promise.all([...this.entries.values()].map((entry) => this.closeLater(entry, entry.started)));
  }

  /** Runs `work` with the call's instance, which is started if there is none. */
  async use<Held extends Instance, Result>(
    call: InstanceCall,
    spec: InstanceSpec<Held>,
    work: (instance: Held, isRestarted: boolean) => Promise<Result>,
  ): Promise<Result> {
    const entry = this.getEntry(call);
    const arrivedAt = performance.now();
    const run = async (): Promise<Result> => {
      const started = await entry.changeQueue(async () =>
        this.confirmLossWasReported(entry, await this.findOrStart(entry, call, spec)),
      );
      const isRestarted = started.isLossUnreported || arrivedAt <= started.restartedUntil;
      if (started.isLossUnreported) started.reporterId = call.id;
      started.isLossUnreported &&= call.signal.aborted;
      return work(started.instance as Held, isRestarted);
    };
    entry.activeCalls += 1;
    try {
      return await (call.overlap === null ? entry.exclusiveCallQueue(run) : run());
    } finally {
      entry.activeCalls -= 1;
      entry.usedAt = performance.now();
    }
  }

  /** Closes the call's instance at its owner's wish, so the next call is told of no loss. */
  async forget(call: InstanceCall): Promise<void> {
    const entry = this.getEntry(call);
    await this.closeLater(entry, entry.started);
    await this.store.forget(entry);
  }

  private getEntry({ tenant, affinity }: InstanceCall): InstanceEntry {
    if (affinity === null) throw new Error('The call was admitted without an affinity.');
    const entry = this.entries.get(tenant.id + affinity) ?? new InstanceEntry(tenant.id, affinity);
    this.entries.set(tenant.id + affinity, entry);
    return entry;
  }

  private async findOrStart(
    entry: InstanceEntry,
    { tenant, instanceId }: InstanceCall,
    spec: InstanceSpec<Instance>,
  ): Promise<StartedInstance> {
    const { workerId } = this.heartbeat;
    const { started } = entry;
    if (started && !started.instance.closed.aborted && started.version === spec.version) {
      // A call that was claimed while the instance was starting does not know its id.
      if (started.id === instanceId || (await this.store.listHeld(workerId)).has(started.id)) return started;
    }
    await this.close(entry);
    const { kind, name, version } = spec;
    const { id, previousStart } = await this.store.register(tenant, {
      affinity: entry.affinity,
      workerId,
      kind,
      name,
    });
    try {
      const instance = await spec.start();
      const fresh = {
        id,
        instance,
        version,
        restartedUntil: previousStart ? performance.now() : -1,
        isLossUnreported: previousStart !== null,
      };
      instance.closed.addEventListener('abort', () => void this.closeLater(entry, fresh));
      return (entry.started = fresh);
    } catch (error) {
      await this.store.markEnded(tenant.id, id, previousStart);
      throw error;
    }
  }

  /**
   * Marks a loss of state as unreported again if the call that was to report it ended without `restarted`.
   * The sweeper ends a call so when its lease lapses, while its instance lives on here.
   */
  private async confirmLossWasReported(
    { tenantId }: InstanceEntry,
    started: StartedInstance,
  ): Promise<StartedInstance> {
    const { reporterId } = started;
    const isReported =
      reporterId === undefined ? undefined : await this.store.hasReportedLoss(tenantId, reporterId);
    if (isReported === undefined) return started;
    started.isLossUnreported ||= !isReported;
    started.reporterId = undefined;
    return started;
  }

  private async closeUnwanted(): Promise<void> {
    const { instanceIdleMs, workerInstances } = this.config;
    for (const [key, { started, activeCalls, changeQueue }] of this.entries)
      if (!started && activeCalls + changeQueue.activeCount + changeQueue.pendingCount === 0)
        this.entries.delete(key);
    const live = [...this.entries.values()].flatMap((entry) =>
      entry.started ? { entry, started: entry.started } : [],
    );
    if (live.length === 0) return;
    const listed = await this.store.listHeld(this.heartbeat.workerId);
    const idle = live
      .filter(({ entry, started }) => entry.activeCalls === 0 && listed.has(started.id))
      .sort((a, b) => a.entry.usedAt - b.entry.usedAt);
    const unwanted = [
      ...live.filter(({ started }) => !listed.has(started.id)),
      ...idle.filter(
        ({ entry }, index) =>
          index < listed.size - workerInstances || performance.now() - entry.usedAt > instanceIdleMs,
      ),
    ];
    // Not awaited, so that an instance that is slow to close delays no other.
    for (const { entry, started } of unwanted) void this.closeLater(entry, started);
    for (const { entry, started } of live) await this.saveLog(entry, started);
  }

  /** Closes `started` unless it has been replaced by its turn. */
  private closeLater(entry: InstanceEntry, started: StartedInstance | undefined): Promise<void> {
    return entry
      .changeQueue(() => (entry.started === started ? this.close(entry) : undefined))
      .catch((err: unknown) => log.warn({ err, tenantId: entry.tenantId }, 'instance not closed'));
  }

  private async close(entry: InstanceEntry): Promise<void> {
    const { started, tenantId } = entry;
    if (!started) return;
    entry.started = undefined;
    await started.instance.close(
      new Problem('instance_ended', 'The instance was ended while this call ran in it.'),
    );
    await this.saveLog(entry, started);
    await this.store.markEnded(tenantId, started.id);
  }

  private async saveLog(entry: InstanceEntry, started: StartedInstance): Promise<void> {
    const { log: text } = started.instance;
    if (!text || text === started.savedLog) return;
    started.savedLog = text;
    await this.store.saveLog(entry, text);
  }
}
