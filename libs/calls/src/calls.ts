import { Injectable } from '@nestjs/common';
import { SpanKind } from '@opentelemetry/api';
import { Blobs, type BlobInfo } from '#artifacts';
import { recordAudit } from '#audit';
import { Config, publicUrlOf } from '#config';
import {
  actorOf,
  isFinal,
  MIB,
  notFound,
  Problem,
  type Call,
  type CallEvent,
  type CallFilter,
  type CallRequest,
  type Page,
  type Principal,
} from '#contracts';
import { Database, isDatabaseOutage } from '#database';
import { mayUseTool } from '#identity';
import { Bus, OutputLog } from '#redis';
import { inSpan, Lifecycle, traceparentOf } from '#telemetry';
import { Admission, type Origin } from './admission/admission.js';
import { Families } from './execution/families.js';
import { CANCELLATIONS } from './execution/leases.js';
import { CANCELLED } from './execution/stops.js';
import { callOf, failure, type CallRow } from './store/call-row.js';
import { CallWriter } from './store/call-writer.js';
import { matching, visibleTo } from './store/filters.js';
import { newestCalls } from './store/newest.js';
import { Updates, type Watch } from './store/updates.js';

/** How long a cancellation waits to show the call stopped. */
const CANCEL_WAIT_MS = 10_000;
const MAX_PAGE_CHARS = 8 * MIB;

const hasEnded = ({ finishedAt }: CallRow): boolean => finishedAt !== null;
const needsNoMoreWork = (row: CallRow): boolean =>
  hasEnded(row) || (row.status === 'awaiting_approval' && !row.rehearseAt);

/** Calls as their callers see them. */
@Injectable()
export class Calls {
  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly outputLog: OutputLog,
    private readonly blobs: Blobs,
    private readonly admission: Admission,
    private readonly writer: CallWriter,
    private readonly updates: Updates,
    private readonly families: Families,
  ) {}

  /** Admits a call and waits up to `waitMs` for it to end. A held call comes back once it is rehearsed. */
  submit(principal: Principal, request: CallRequest, waitMs: number, origin: Origin = {}): Promise<Call> {
    return inSpan(
      'submit call',
      { kind: SpanKind.PRODUCER, traceparent: origin.traceparent },
      async (span) => {
        const row = await this.admission.admit(principal, request, {
          ...origin,
          traceparent: traceparentOf(span),
        });
        span.setAttributes({ 'gen_ai.tool.name': row.tool, 'gen_ai.tool.call.id': row.id });
        return this.view(principal, await this.waitFor(needsNoMoreWork, principal, row, waitMs));
      },
    );
  }

  async get(principal: Principal, id: string, waitMs = 0): Promise<Call> {
    return this.view(
      principal,
      await this.waitFor(hasEnded, principal, await this.read(principal, id), waitMs, true),
    );
  }

  /** Newest first. A page of large calls ends early. */
  async list(principal: Principal, { limit, ...filter }: CallFilter): Promise<Page<Call>> {
    const where = { AND: [visibleTo(principal), matching(filter)] };
    const items: Call[] = [];
    let chars = 0;
    for await (const row of newestCalls(this.database, principal.tenantId, where, limit + 1)) {
      if (items.length === limit || chars > MAX_PAGE_CHARS)
        return { items, nextCursor: items.at(-1)?.id ?? null };
      items.push(this.view(principal, row));
      chars += row.args.length + (row.result?.length ?? 0) + (row.risk?.length ?? 0);
    }
    return { items, nextCursor: null };
  }

  async cancel(principal: Principal, id: string): Promise<Call> {
    const actor = actorOf(principal);
    for (;;) {
      const call = await this.read(principal, id);
      if (isFinal(call.status))
        throw new Problem('conflict', `The call has already ended as ${call.status}.`);
      const took = call.leaseUntil
        ? await this.requestStop(call, actor)
        : await this.writer.end({
            call,
            from: call.status,
            status: 'cancelled',
            result: failure(CANCELLED),
            actor,
          });
      if (!took) continue;
      const stopped = await this.get(principal, id, CANCEL_WAIT_MS);
      if (call.maxAttempts > 1) await this.families.cancelOrphans();
      return stopped;
    }
  }

  /** The call's statuses and output, from the start, until it ends or `signal` aborts. */
  async events(principal: Principal, id: string, signal: AbortSignal): Promise<AsyncGenerator<CallEvent>> {
    return this.follow(principal, await this.read(principal, id), signal);
  }

  async artifact(
    principal: Principal,
    callId: string,
    id: string,
  ): Promise<BlobInfo & { bytes: AsyncIterable<Uint8Array> }> {
    await this.read(principal, callId);
    const blob = await this.blobs.describe(principal.tenantId, id);
    if (blob.callId !== callId) throw notFound('artifact');
    return { ...blob, bytes: this.blobs.read(principal.tenantId, blob) };
  }

  async read(principal: Principal, id: string): Promise<CallRow> {
    const row = await this.database.inTenant(principal.tenantId, (tx) =>
      tx.call.findFirst({ where: { ...visibleTo(principal), id } }),
    );
    if (!row) throw notFound('call');
    return row as CallRow;
  }

  private view(viewer: Principal, row: CallRow): Call {
    const call = callOf(row, publicUrlOf(this.config));
    const rehearsal = call.risk?.rehearsal;
    // A diff shows what a file holds, and a rehearsal needs no approval.
    if (rehearsal && viewer.role === 'agent' && !mayUseTool(viewer, 'read_file')) {
      for (const change of [...rehearsal.created, ...rehearsal.modified, ...rehearsal.deleted])
        delete change.diff;
    }
    return call;
  }

  private watch(principal: Principal, row: CallRow): Watch {
    return this.updates.watch(row, () => this.read(principal, row.id));
  }

  /** `mayBeStale` is for a row read before the watch began, which may have missed its update. */
  private async waitFor(
    isDone: (row: CallRow) => boolean,
    principal: Principal,
    row: CallRow,
    waitMs: number,
    mayBeStale = false,
  ): Promise<CallRow> {
    if (waitMs === 0 || isDone(row)) return row;
    const watch = this.watch(principal, row);
    const wait = { isOver: false };
    const timer = setTimeout(() => {
      wait.isOver = true;
      watch.nudge();
    }, waitMs);
    try {
      if (mayBeStale) await watch.refresh();
      while (!isDone(watch.row) && !wait.isOver && !this.lifecycle.stopping.aborted) await watch.next();
    } catch (error) {
      // The call was accepted, so its caller must get its id whatever became of the wait.
      if (!isDatabaseOutage(error)) throw error;
    } finally {
      clearTimeout(timer);
      watch.dispose();
    }
    return watch.row;
  }

  private async *follow(principal: Principal, row: CallRow, signal: AbortSignal): AsyncGenerator<CallEvent> {
    const watch = this.watch(principal, row);
    const stopListening = this.outputLog.onGrowth(row.id, () => watch.nudge());
    signal.addEventListener('abort', () => watch.nudge());
    try {
      let shownStatus;
      let lastShown: string | undefined;
      while (!signal.aborted) {
        const current = watch.row;
        if (!current.finishedAt && current.status !== shownStatus)
          yield { event: 'status', data: this.view(principal, current) };
        shownStatus = current.status;
        for (const { id, chunk } of await this.outputLog.read(row.id, lastShown)) {
          lastShown = id;
          yield { event: 'output', data: chunk };
        }
        if (current.finishedAt) {
          yield { event: 'status', data: this.view(principal, current) };
          return;
        }
        await watch.next();
      }
    } finally {
      stopListening();
      watch.dispose();
    }
  }

  private async requestStop({ tenantId, id, audited }: CallRow, actor: string): Promise<boolean> {
    const isRunning = await this.database.inTenant(tenantId, async (tx) => {
      const { count } = await tx.call.updateMany({
        where: { tenantId, id, status: 'running' },
        data: { cancelRequested: true },
      });
      if (count > 0 && audited)
        await recordAudit(tx, { tenantId, actor, action: 'call.cancel_requested', callId: id });
      return count > 0;
    });
    if (isRunning) this.bus.publish(CANCELLATIONS, id);
    return isRunning;
  }
}
