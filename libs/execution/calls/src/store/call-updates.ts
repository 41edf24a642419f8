import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { callStatusSchema, KIB } from '#shared/contracts';
import { Database } from '#platform/database';
import { Bus, OutputLog, type Topic } from '#platform/redis';
import { Lifecycle } from '#platform/process';
import { keyColumns, type CallRow } from './call-row.js';
import { Watch, WatchedCall, type Update } from './watched-call.js';

const POLL_MS = 1000;
const MAX_INLINE_CHARS = 16 * KIB;

const sentTime = z.string().nullish();
const updateSchema = z.object({
  id: z.string(),
  status: callStatusSchema.optional(),
  attempt: z.number().optional(),
  result: z.string().optional(),
  risk: z.string().optional(),
  startedAt: sentTime,
  finishedAt: sentTime,
});

const UPDATES: Topic<Update<Date | string>[]> = { name: 'calls', schema: z.array(updateSchema) };

/** Delivers call updates to waiters over the bus, with a poll of Postgres as the fallback. */
@Injectable()
export class CallUpdates {
  private readonly calls = new Map<string, WatchedCall>();
  private isListening = false;

  constructor(
    private readonly bus: Bus,
    private readonly database: Database,
    private readonly outputLog: OutputLog,
    lifecycle: Lifecycle,
  ) {
    lifecycle.every(POLL_MS, 'poll awaited calls', () => this.poll());
    lifecycle.onStop('intake', () => {
      for (const { watches } of this.calls.values()) for (const watch of watches) watch.wake();
    });
  }

  publish(updates: Update<Date>[]): void {
    if (updates.length === 0) return;
    // A parent that waits in this process need not hear it from Redis.
    for (const update of updates) if (update.finishedAt) this.calls.get(update.id)?.apply(update);
    const isSmall = ({ result = '', risk = '' }: Update<Date>): boolean =>
      result.length + risk.length < MAX_INLINE_CHARS;
    this.bus.publish(
      UPDATES,
      updates.map((update) => (isSmall(update) ? update : { id: update.id })),
    );
  }

  /** `mayBeStale` is for a row read before the watch began, which may have missed its update. */
  watch(row: CallRow, mayBeStale: boolean): Watch {
    this.listen();
    const known = this.calls.get(row.id);
    const call = known ?? new WatchedCall(row, this.database, this.outputLog);
    if (known ? known.row.status !== row.status : mayBeStale) call.apply({ id: row.id });
    const watch = new Watch(call, () => {
      if (call.watches.delete(watch) && call.watches.size === 0) this.calls.delete(row.id);
    });
    call.watches.add(watch);
    this.calls.set(row.id, call);
    return watch;
  }

  /** Subscribes on first use, since most workers never wait for a call. */
  private listen(): void {
    if (this.isListening) return;
    this.isListening = true;
    this.bus.subscribe(UPDATES, (updates) => {
      for (const update of updates) this.calls.get(update.id)?.apply(update);
    });
    this.outputLog.onGrowth((id) => this.calls.get(id)?.noteOutput());
  }

  private async poll(): Promise<void> {
    const calls = [...this.calls.values()];
    if (calls.length === 0) return;
    const { rows } = await this.database.allTenants.pool.query<{
      id: string;
      status: string;
      rehearseAt: Date | null;
    }>(
      'SELECT id, status, rehearse_at AS "rehearseAt" FROM calls WHERE tenant_id = ANY ($1) AND id = ANY ($2)',
      keyColumns(calls.map(({ row }) => row)),
    );
    const stored = new Map(rows.map((row) => [row.id, row]));
    for (const call of calls) {
      const { id, status, rehearseAt } = call.row;
      const row = stored.get(id);
      const isRehearsed = rehearseAt && !row?.rehearseAt;
      const isBehind = row?.status !== status || Boolean(isRehearsed);
      // The first time, the update is usually on its way, and reading each such row would slow a busy gateway further.
      if (isBehind && call.wasBehind) call.apply({ id });
      call.wasBehind = isBehind;
    }
  }
}
