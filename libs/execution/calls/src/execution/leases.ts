import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Config } from '#platform/config';
import { Bus, type Topic } from '#platform/redis';
import { Lifecycle } from '#platform/process';
import type { ClaimedCall } from '../store/call-writer.js';
import { CANCELLED, WORKER_LOST, type StopReason } from './stop-reasons.js';
import { RunningCallStore } from '../store/running-calls.js';

export const CANCELLATIONS: Topic<string> = { name: 'cancel', schema: z.string() };

const WATCHDOG_MS = 250;

export interface Lease {
  call: ClaimedCall;
  controller: AbortController;
  /** On this process's clock, and never later than the lease in Postgres. */
  until: number;
}

/** Renews the leases of this worker's calls, and stops a call whose lease could not be renewed. */
@Injectable()
export class Leases {
  private readonly held = new Map<string, Lease>();

  constructor(
    private readonly config: Config,
    private readonly store: RunningCallStore,
    bus: Bus,
    lifecycle: Lifecycle,
  ) {
    bus.subscribe(CANCELLATIONS, (id) => this.held.get(id)?.controller.abort(CANCELLED));
    lifecycle.every(config.leaseMs / 4, 'renew leases', () => this.renew());
    // This has a timer of its own, because the renewal may hang.
    setInterval(() => this.held.forEach(stopIfLapsed), WATCHDOG_MS).unref();
  }

  /** `askedAt` is when the claim was sent. */
  hold(call: ClaimedCall, askedAt: number): Lease {
    const lease = { call, controller: new AbortController(), until: askedAt + this.config.leaseMs };
    this.held.set(call.id, lease);
    return lease;
  }

  holds(callId: string): boolean {
    return this.held.has(callId);
  }

  release(lease: Lease): void {
    if (this.held.get(lease.call.id) === lease) this.held.delete(lease.call.id);
  }

  stopAll(reason: StopReason): void {
    for (const { controller } of this.held.values()) controller.abort(reason);
  }

  private async renew(): Promise<void> {
    const { leaseMs } = this.config;
    const askedAt = performance.now();
    const aging = [...this.held.values()].filter(
      ({ until }) => until > askedAt && until - askedAt < leaseMs * 0.9,
    );
    if (aging.length === 0) return;
    const rows = await this.store.renewLeases(aging.map(({ call }) => call));
    const renewed = new Map(rows.map((row) => [row.id, row]));
    for (const lease of aging) {
      const row = renewed.get(lease.call.id);
      if (row?.isRenewed) lease.until = askedAt + leaseMs;
      if (!row || row.cancelRequested) lease.controller.abort(row ? CANCELLED : WORKER_LOST);
    }
  }
}

export function stopIfLapsed({ until, controller }: Lease): void {
  if (until <= performance.now()) controller.abort(WORKER_LOST);
}
