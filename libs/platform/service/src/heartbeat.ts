import { hostname } from 'node:os';
import { Injectable, Module, type OnModuleInit } from '@nestjs/common';
import { v7 as uuid } from 'uuid';
import { Config, VERSION } from '#platform/config';
import type { WorkerAnnouncement } from '#shared/contracts';
import { Lifecycle } from '#platform/process';
import { WorkerRegistry } from './worker-registry.js';

const BEAT_MS = 1000;

type Service = Pick<WorkerAnnouncement, 'lanes' | 'tiers' | 'missing'>;

const NO_SERVICE: Service = { lanes: [], tiers: [], missing: {} };

/**
 * Keeps this worker in the registry. While starting or draining, the worker is listed with no lanes:
 * it is offered no calls, and its sandboxes and mounts are still its own.
 */
@Injectable()
export class Heartbeat implements OnModuleInit {
  readonly workerId = uuid();
  /** What this worker's sandboxes run on. */
  sandbox?: string;
  private describeService = (): Service => NO_SERVICE;
  private lastBeat = Promise.resolve();

  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly registry: WorkerRegistry,
  ) {}

  async onModuleInit(): Promise<void> {
    await this.beat();
    this.lifecycle.every(Math.min(BEAT_MS, this.config.leaseMs / 4), 'announce worker', () => this.beat());
    this.lifecycle.onStop('drain', () => this.beat());
  }

  /** Offers calls until the worker begins to stop. `describeService` is asked at every beat. */
  offer(describeService: () => Service): Promise<void> {
    this.describeService = describeService;
    return this.beat();
  }

  /** Beats go one at a time, so that an earlier offer never overwrites a later offer. */
  private beat(): Promise<void> {
    const announce = (): Promise<void> =>
      this.registry.announce(this.workerId, {
        host: hostname(),
        version: VERSION,
        sandbox: this.sandbox,
        ...(this.lifecycle.stopping.aborted ? NO_SERVICE : this.describeService()),
      });
    return (this.lastBeat = this.lastBeat.then(announce, announce));
  }
}

/** For workers only. */
@Module({ providers: [Heartbeat], exports: [Heartbeat] })
export class HeartbeatModule {}
