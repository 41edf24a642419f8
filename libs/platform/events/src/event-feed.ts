import { Injectable } from '@nestjs/common';
import {
  KIB,
  MAX_PAGE_BYTES,
  measureChars,
  type EventFilter,
  type Principal,
  type TenantEvent,
} from '#shared/contracts';
import { Lifecycle, yieldToOtherTenants } from '#platform/process';
import { Outbox, type EventWithReader } from './outbox.js';

const POLL_MS = 250;
/** How many of a tenant's events are read at a time, and kept. A stream that is further behind reads the table. */
const RECENT = 1000;
/** Fewer are kept if they are large. This leaves room for a page and the event that ends it. */
const RECENT_CHARS = 2 * MAX_PAGE_BYTES;

const BATCH_CHARS = 64 * KIB;
const CATCH_UP_EVENTS = 100;

/** One tenant's latest events: all those after `start`, up to and including `end`. */
interface Feed {
  start: string;
  end: string;
  recent: EventWithReader[];
  wakers: Set<() => void>;
}

function isAfter(cursor: string, other: string): boolean {
  const [txid = 0n, id = 0n] = cursor.split('-').map(BigInt);
  const [otherTxid = 0n, otherId = 0n] = other.split('-').map(BigInt);
  return txid === otherTxid ? id > otherId : txid > otherTxid;
}

/** The same test as `Outbox.read` makes in SQL. */
function isFor(reader: Principal, { type }: EventFilter, { event, keyId }: EventWithReader): boolean {
  return (
    (reader.role !== 'agent' || keyId === reader.keyId) &&
    (reader.user === null || event.user === reader.user) &&
    (type === undefined || event.type === type)
  );
}

/** The index of the newest event that a feed has no room for, or -1. */
function findLastDropped(events: EventWithReader[]): number {
  let chars = 0;
  return events.findLastIndex((item, index) => {
    chars += item.chars;
    return chars > RECENT_CHARS || events.length - index > RECENT;
  });
}

/** A stream keeps its batch for as long as its client does not read, so the batch is small. */
function takeBatch(events: TenantEvent[]): TenantEvent[] {
  let chars = 0;
  const last = events.findIndex((event) => (chars += measureChars(event)) > BATCH_CHARS);
  return last < 0 ? events : events.slice(0, last + 1);
}

/** Serves every event stream of this process from one query. */
@Injectable()
export class EventFeed {
  private readonly feeds = new Map<string, Feed>();

  constructor(
    private readonly outbox: Outbox,
    lifecycle: Lifecycle,
  ) {
    lifecycle.every(POLL_MS, 'poll events', () => this.poll());
  }

  /** Events after the filter's cursor, or from now on, until `signal` aborts. */
  async follow(
    reader: Principal,
    filter: EventFilter,
    signal: AbortSignal,
  ): Promise<AsyncGenerator<TenantEvent>> {
    const now = await this.outbox.now(reader.tenantId);
    return this.stream(reader, filter, now, signal);
  }

  private async *stream(
    reader: Principal,
    filter: EventFilter,
    now: string,
    signal: AbortSignal,
  ): AsyncGenerator<TenantEvent> {
    const { tenantId } = reader;
    let changed = Promise.withResolvers<undefined>();
    const wake = (): void => changed.resolve(undefined);
    const feed = this.feeds.get(tenantId) ?? { start: now, end: now, recent: [], wakers: new Set() };
    feed.wakers.add(wake);
    this.feeds.set(tenantId, feed);
    signal.addEventListener('abort', wake);
    const isOpen = (): boolean => !signal.aborted;
    try {
      for (let cursor = filter.cursor ?? now; isOpen();) {
        changed = Promise.withResolvers();
        const { events, readUpTo, hasMore } = await this.readAfter(cursor, feed, reader, filter);
        for (const event of events) if (isOpen()) yield event;
        if (isAfter(readUpTo, cursor)) cursor = readUpTo;
        if (!hasMore && isOpen()) await changed.promise;
        await yieldToOtherTenants(tenantId);
      }
    } finally {
      feed.wakers.delete(wake);
      if (feed.wakers.size === 0) this.feeds.delete(tenantId);
    }
  }

  private async readAfter(
    cursor: string,
    { start, end, recent }: Feed,
    reader: Principal,
    filter: EventFilter,
  ): Promise<{ events: TenantEvent[]; readUpTo: string; hasMore: boolean }> {
    if (!isAfter(start, cursor)) {
      const unread = recent.slice(recent.findLastIndex(({ event }) => !isAfter(event.id, cursor)) + 1);
      const all = unread.filter((item) => isFor(reader, filter, item)).map(({ event }) => event);
      const events = takeBatch(all);
      const last = events.length < all.length ? events.at(-1) : undefined;
      return { events, readUpTo: last?.id ?? end, hasMore: last !== undefined };
    }
    const limit = Math.min(filter.limit, CATCH_UP_EVENTS);
    const events = takeBatch((await this.outbox.read(reader, { ...filter, cursor, limit })).items);
    // A page may end early, so only an empty one shows that nothing is left up to `end`.
    return { events, readUpTo: events.at(-1)?.id ?? end, hasMore: events.length > 0 };
  }

  private async poll(): Promise<void> {
    const feeds = new Map(this.feeds);
    if (feeds.size === 0) return;
    const cursors = new Map([...feeds].map(([tenantId, { end }]) => [tenantId, end]));
    const byTenant = await this.outbox.readForTenants(cursors, RECENT);
    for (const [tenantId, feed] of feeds) {
      const added = byTenant.get(tenantId);
      if (!added) continue;
      const all = [...feed.recent, ...added];
      const dropped = findLastDropped(all);
      feed.start = all[dropped]?.event.id ?? feed.start;
      feed.end = all.at(-1)?.event.id ?? feed.end;
      feed.recent = all.slice(dropped + 1);
      for (const wake of feed.wakers) wake();
    }
  }
}
