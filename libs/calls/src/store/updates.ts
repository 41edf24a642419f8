import { Injectable } from '@nestjs/common';
import { KIB, type CallStatus } from '#contracts';
import { Database } from '#database';
import { Bus, type Topic } from '#redis';
import { Lifecycle } from '#telemetry';
import type { CallRow } from './call-row.js';

const POLL_MS = 1000;
const MAX_INLINE_CHARS = 16 * KIB;

/** A change to a call. One with only an id means "read it again". */
interface Update<Time> {
  id: string;
  status?: CallStatus;
  attempt?: number;
  result?: string;
  risk?: string;
  startedAt?: Time | null;
  finishedAt?: Time | null;
}

const UPDATES: Topic<Update<Date | string>[]> = { name: 'calls' };

/** One listener's view of a call, kept current until it is disposed. */
export class Watch {
  private wake?: () => void;
  private isStale = false;
  private hasChanged = false;

  constructor(
    public row: CallRow,
    private readonly read: () => Promise<CallRow>,
    readonly dispose: () => void,
  ) {}

  apply({ status, attempt, result, risk, startedAt, finishedAt }: Update<Date | string>): void {
    if (this.row.finishedAt) return;
    if (status && attempt !== undefined && this.row.status !== 'awaiting_approval') {
      this.row = {
        ...this.row,
        status,
        attempt,
        result: result ?? null,
        risk: risk ?? this.row.risk,
        startedAt: startedAt ? new Date(startedAt) : null,
        finishedAt: finishedAt ? new Date(finishedAt) : null,
      };
    } else {
      this.isStale = true;
    }
    this.nudge();
  }

  /** Ends the current or next wait early. */
  nudge(): void {
    this.hasChanged = true;
    this.wake?.();
  }

  async refresh(): Promise<void> {
    this.isStale = false;
    const row = await this.read();
    if (!this.row.finishedAt) this.row = row;
  }

  /** Waits until something may have changed. */
  async next(): Promise<void> {
    if (!this.hasChanged) await new Promise<void>((resolve) => (this.wake = resolve));
    this.hasChanged = false;
    if (this.isStale) await this.refresh();
  }
}

/** Tells waiters what became of their calls: over the bus, with a poll of Postgres behind it. */
@Injectable()
export class Updates {
  private readonly watches = new Map<string, Set<Watch>>();
  private isListening = false;

  constructor(
    private readonly bus: Bus,
    private readonly database: Database,
    lifecycle: Lifecycle,
  ) {
    lifecycle.every(POLL_MS, 'poll awaited calls', () => this.poll());
    lifecycle.onStop('intake', () => {
      for (const watches of this.watches.values()) for (const watch of watches) watch.nudge();
    });
  }

  publish(updates: Update<Date>[]): void {
    if (updates.length === 0) return;
    const isSmall = ({ result = '', risk = '' }: Update<Date>): boolean =>
      result.length + risk.length < MAX_INLINE_CHARS;
    this.bus.publish(
      UPDATES,
      updates.map((update) => (isSmall(update) ? update : { id: update.id })),
    );
  }

  watch(row: CallRow, read: () => Promise<CallRow>): Watch {
    this.listen();
    const watches = this.watches.get(row.id) ?? new Set();
    const watch = new Watch(row, read, () => {
      watches.delete(watch);
      if (watches.size === 0) this.watches.delete(row.id);
    });
    this.watches.set(row.id, watches.add(watch));
    return watch;
  }

  /** Most workers never wait for a call, and so never read the others' updates. */
  private listen(): void {
    if (this.isListening) return;
    this.isListening = true;
    this.bus.subscribe(UPDATES, (updates) => {
      for (const update of updates)
        for (const watch of this.watches.get(update.id) ?? []) watch.apply(update);
    });
  }

  private async poll(): Promise<void> {
    const watches = [...this.watches.values()].flatMap((set) => [...set]);
    if (watches.length === 0) return;
    const { rows } = await this.database.pool.query<{ id: string; status: string }>(
      'SELECT id, status FROM calls WHERE tenant_id = ANY ($1) AND id = ANY ($2)',
      [[...new Set(watches.map(({ row }) => row.tenantId))], [...this.watches.keys()]],
    );
    const statuses = new Map(rows.map(({ id, status }) => [id, status]));
    for (const watch of watches) {
      if (statuses.get(watch.row.id) !== watch.row.status) watch.apply({ id: watch.row.id });
    }
  }
}
