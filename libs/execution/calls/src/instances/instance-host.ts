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
  isLossUntold: boolean;
  /** The call that is to report the loss, until its stored result shows whether it did. */
  reporterId?: string;
}

/** This worker's side of one affinity. */
class Holding {
  /** Starts and closes happen one at a time, so that there is never a second copy. */
  readonly change = pLimit(1);
  /** Queues calls that may not overlap. Claims keep them apart too, unless this worker froze past a lease. */
  readonly exclusive = pLimit(1);
  started?: StartedInstance;
  users = 0;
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
  private readonly holdings = new Map<string, Holding>();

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
    await Promise.all(
      [...this.holdings.values()].map((holding) => this.closeLater(holding, holding.started)),
    );
  }

  /** Runs `work` with the call's instance, which is started if there is none. */
  async use<Held extends Instance, Result>(
    call: InstanceCall,
    spec: InstanceSpec<Held>,
    work: (instance: Held, isRestarted: boolean) => Promise<Result>,
  ): Promise<Result> {
    const holding = this.getHolding(call);
    const arrivedAt = performance.now();
    const run = async (): Promise<Result> => {
      const started = await holding.change(async () =>
        this.checkReport(holding, await this.findOrStart(holding, call, spec)),
      );
      const isRestarted = started.isLossUntold || arrivedAt <= started.restartedUntil;
      if (started.isLossUntold) started.reporterId = call.id;
      started.isLossUntold &&= call.signal.aborted;
      return work(started.instance as Held, isRestarted);
    };
    holding.users += 1;
    try {
      return await (call.overlap === null ? holding.exclusive(run) : run());
    } finally {
      holding.users -= 1;
      holding.usedAt = performance.now();
    }
  }

  /** Closes the call's instance at its owner's wish, so the next call is told of no loss. */
  async forget(call: InstanceCall): Promise<void> {
    const holding = this.getHolding(call);
    await this.closeLater(holding, holding.started);
    await this.store.forget(holding);
  }

  private getHolding({ tenant, affinity }: InstanceCall): Holding {
    if (affinity === null) throw new Error('The call was admitted without an affinity.');
    const holding = this.holdings.get(tenant.id + affinity) ?? new Holding(tenant.id, affinity);
    this.holdings.set(tenant.id + affinity, holding);
    return holding;
  }

  private async findOrStart(
    holding: Holding,
    { tenant, instanceId }: InstanceCall,
    spec: InstanceSpec<Instance>,
  ): Promise<StartedInstance> {
    const { workerId } = this.heartbeat;
    const { started } = holding;
    if (started && !started.instance.closed.aborted && started.version === spec.version) {
      // A call that was claimed while the instance was starting does not know its id.
      if (started.id === instanceId || (await this.store.listHeld(workerId)).has(started.id)) return started;
    }
    await this.close(holding);
    const { kind, name, version } = spec;
    const { id, previousStart } = await this.store.register(tenant, {
      affinity: holding.affinity,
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
        isLossUntold: previousStart !== null,
      };
      instance.closed.addEventListener('abort', () => void this.closeLater(holding, fresh));
      return (holding.started = fresh);
    } catch (error) {
      await this.store.markEnded(tenant.id, id, previousStart);
      throw error;
    }
  }

  /** A call whose lease lapsed is ended by the sweeper, without `restarted`, while its instance lives on here. */
  private async checkReport({ tenantId }: Holding, started: StartedInstance): Promise<StartedInstance> {
    const { reporterId } = started;
    const isReported =
      reporterId === undefined ? undefined : await this.store.hasReportedLoss(tenantId, reporterId);
    if (isReported === undefined) return started;
    started.isLossUntold ||= !isReported;
    started.reporterId = undefined;
    return started;
  }

  private async closeUnwanted(): Promise<void> {
    const { instanceIdleMs, workerInstances } = this.config;
    for (const [key, { started, users, change }] of this.holdings)
      if (!started && users + change.activeCount + change.pendingCount === 0) this.holdings.delete(key);
    const live = [...this.holdings.values()].flatMap((holding) =>
      holding.started ? { holding, started: holding.started } : [],
    );
    if (live.length === 0) return;
    const listed = await this.store.listHeld(this.heartbeat.workerId);
    const idle = live
      .filter(({ holding, started }) => holding.users === 0 && listed.has(started.id))
      .sort((a, b) => a.holding.usedAt - b.holding.usedAt);
    const unwanted = [
      ...live.filter(({ started }) => !listed.has(started.id)),
      ...idle.filter(
        ({ holding }, index) =>
          index < listed.size - workerInstances || performance.now() - holding.usedAt > instanceIdleMs,
      ),
    ];
    // Not awaited, so that an instance that is slow to close delays no other.
    for (const { holding, started } of unwanted) void this.closeLater(holding, started);
    for (const { holding, started } of live) await this.saveLog(holding, started);
  }

  /** Closes `started` unless it has been replaced by its turn. */
  private closeLater(holding: Holding, started: StartedInstance | undefined): Promise<void> {
    return holding
      .change(() => (holding.started === started ? this.close(holding) : undefined))
      .catch((err: unknown) => log.warn({ err, tenantId: holding.tenantId }, 'instance not closed'));
  }

  private async close(holding: Holding): Promise<void> {
    const { started, tenantId } = holding;
    if (!started) return;
    holding.started = undefined;
    await started.instance.close(
      new Problem('instance_ended', 'The instance was ended while this call ran in it.'),
    );
    await this.saveLog(holding, started);
    await this.store.markEnded(tenantId, started.id);
  }

  private async saveLog(holding: Holding, started: StartedInstance): Promise<void> {
    const { log: text } = started.instance;
    if (!text || text === started.savedLog) return;
    started.savedLog = text;
    await this.store.saveLog(holding, text);
  }
}
