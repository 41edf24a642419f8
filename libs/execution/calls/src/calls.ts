import { Injectable } from '@nestjs/common';
import { SpanKind } from '@opentelemetry/api';
import { Blobs, type BlobInfo } from '#platform/storage';
import { Config, resolvePublicUrl } from '#platform/config';
import {
  KIB,
  actorName,
  findActorKey,
  isFinal,
  MAX_PAGE_BYTES,
  toPeopleDetails,
  notFound,
  Problem,
  type Call,
  type CallEvent,
  type CallFilter,
  type CallRequest,
  type Page,
  type Principal,
} from '#shared/contracts';
import { pageReads, Database } from '#platform/database';
import { Keys, LongLivedRequests, mayUseTool } from '#security/identity';
import { Bus } from '#platform/redis';
import { inSpan, toTraceparent } from '#platform/telemetry';
import { eventLoopWaitMs, TenantLimiter, runPaced } from '#platform/process';
import { Admission, type Origin } from './admission/admission.js';
import { ParentCalls } from './execution/parent-calls.js';
import { CANCELLATIONS } from './execution/leases.js';
import { CANCELLED } from './execution/stop-reasons.js';
import { Approvers } from './governance/approvers.js';
import { isTransient } from './transient-errors.js';
import { countRowChars, toCall, failure, type CallRow, type KeyNames } from './store/call-row.js';
import { CallWaiter } from './store/call-waiter.js';
import { CallWriter } from './store/call-writer.js';
import { whereMatches, visibleTo } from './store/filters.js';
import { newestCalls, oldestCalls } from './store/ordered-calls.js';
import { RunningCallStore } from './store/running-calls.js';

/** How long a cancellation waits to show the call stopped. */
const CANCEL_WAIT_MS = 10_000;
const MAX_SEARCHED_CALLS = 1000;
/** A stored value is parsed and then serialized for the reply. */
const PASSES_PER_VIEW = 2;

const SMALL_ROWS_CHARS = 256 * KIB;

/** A call that is not parsed yet. */
export interface DeferredCall extends Pick<Call, 'id' | 'tool' | 'status'> {
  /** Viewing it is costly, and usually reads its row again. */
  isLarge: boolean;
  view: () => Promise<Call>;
  /** If it cannot be read again, gives it as unfinished and without arguments, so that the caller asks again by its id. */
  viewOrOutline: () => Promise<Call>;
}

const withoutLargeColumns = (row: CallRow): CallRow => ({ ...row, args: '{}', result: null, risk: null });
const hasEnded = ({ finishedAt }: CallRow): boolean => finishedAt !== null;
const needsNoMoreWork = (row: CallRow): boolean =>
  hasEnded(row) || (row.status === 'awaiting_approval' && !row.rehearseAt);

/** Submits, reads, follows and cancels calls for a caller. */
@Injectable()
export class Calls {
  private readonly largeViews = new TenantLimiter({
    what: 'reads of large calls',
    perTenant: 2,
    maxWaiting: 10_000,
  });

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly keys: Keys,
    private readonly longLivedRequests: LongLivedRequests,
    private readonly blobs: Blobs,
    private readonly admission: Admission,
    private readonly writer: CallWriter,
    private readonly running: RunningCallStore,
    private readonly waiter: CallWaiter,
    private readonly parents: ParentCalls,
    private readonly approvers: Approvers,
  ) {}

  /** Admits a call and waits up to `waitMs` for it to end. A held call comes back once it is rehearsed. */
  submit(principal: Principal, request: CallRequest, waitMs: number, origin: Origin = {}): Promise<Call> {
    return this.submitThen(principal, request, waitMs, origin, (row) =>
      this.deferIfBusy(principal, row).viewOrOutline(),
    );
  }

  /** Like `submit`, but gives the call's row to `then`. */
  submitThen<Result>(
    principal: Principal,
    request: CallRequest,
    waitMs: number,
    origin: Origin,
    then: (row: CallRow) => Result | Promise<Result>,
  ): Promise<Result> {
    return this.admit(principal, request, origin, async (row) => {
      // An accepted call is never refused. With no room to wait, or a revoked key, its current state is returned.
      if (waitMs === 0 || needsNoMoreWork(row) || !this.longLivedRequests.hasRoom(principal.tenantId))
        return then(row);
      const wait = { isDone: needsNoMoreWork, waitMs, mayBeStale: false };
      return then((await this.waiter.wait(principal, row, wait)) ?? row);
    });
  }

  /** Admits a call, and runs `then` in the same span. */
  admit<Result>(
    principal: Principal,
    request: CallRequest,
    origin: Origin,
    then: (row: CallRow) => Result | Promise<Result>,
  ): Promise<Result> {
    return inSpan(
      'submit call',
      { kind: SpanKind.PRODUCER, traceparent: origin.traceparent },
      async (span) => {
        const row = await this.admission.admit(principal, request, {
          ...origin,
          traceparent: toTraceparent(span),
        });
        span.setAttributes({ 'gen_ai.tool.name': row.tool, 'gen_ai.tool.call.id': row.id });
        return then(row);
      },
    );
  }

  async get(principal: Principal, id: string, waitMs = 0): Promise<Call> {
    return this.deferIfBusy(principal, await this.readWhenEnded(principal, id, waitMs)).view();
  }

  /** The call's row once it has ended, or after `waitMs`. */
  async readWhenEnded(principal: Principal, id: string, waitMs: number): Promise<CallRow> {
    const row = await this.read(principal, id);
    if (waitMs === 0 || hasEnded(row)) return row;
    this.longLivedRequests.assertRoom(principal.tenantId);
    const latest = await this.waiter.wait(principal, row, { isDone: hasEnded, waitMs, mayBeStale: true });
    if (!latest) throw new Problem('unauthenticated', 'The key or session ended during the wait.');
    return latest;
  }

  /** A page of large calls ends early, and so does a long search for the calls that wait for the reader. */
  list(principal: Principal, filter: CallFilter): Promise<Page<Call>> {
    return pageReads.run(principal.tenantId, () => this.readPage(principal, filter));
  }

  private async readPage(
    principal: Principal,
    { limit, waitingForMe, ...filter }: CallFilter,
  ): Promise<Page<Call>> {
    if (waitingForMe && principal.role === 'agent') return { items: [], nextCursor: null };
    const held = waitingForMe ? whereMatches({ status: 'awaiting_approval' }) : {};
    const where = { AND: [visibleTo(principal), whereMatches(filter), held] };
    const mostRead = waitingForMe ? MAX_SEARCHED_CALLS : limit;
    const items: Call[] = [];
    let [chars, seen, lastId] = [0, 0, ''];
    const read = filter.order === 'oldest' ? oldestCalls : newestCalls;
    for await (const row of read(this.database, principal.tenantId, where, mostRead + 1)) {
      if (items.length === limit || seen++ === mostRead || chars > MAX_PAGE_BYTES)
        return { items, nextCursor: lastId };
      const call = await this.view(principal, row);
      if (!waitingForMe || !call.approval?.cannotApprove) items.push(call);
      chars += countRowChars(row);
      lastId = row.id;
    }
    return { items, nextCursor: null };
  }

  async cancel(principal: Principal, id: string): Promise<Call> {
    const actor = actorName(principal);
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
            cancelledBy: actor,
            auditDetails: toPeopleDetails(principal),
          });
      if (!took) continue;
      const stopped = await this.get(
        principal,
        id,
        this.longLivedRequests.hasRoom(call.tenantId) ? CANCEL_WAIT_MS : 0,
      );
      if (call.maxAttempts > 1) await this.parents.cancelOrphans(call);
      return stopped;
    }
  }

  /** The call's statuses and output, from the start, until it ends or `signal` aborts. */
  async events(principal: Principal, id: string, signal: AbortSignal): Promise<AsyncGenerator<CallEvent>> {
    const row = await this.read(principal, id);
    this.longLivedRequests.assertRoom(principal.tenantId);
    return this.follow(principal, row, signal);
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

  async view(viewer: Principal, row: CallRow): Promise<Call> {
    const names = await this.findKeyNames(viewer, row);
    const progress = row.heldUntil && (await this.approvers.describe(viewer, row));
    const call = await runPaced(
      row.tenantId,
      () => toCall(row, resolvePublicUrl(this.config), names, progress),
      PASSES_PER_VIEW,
    );
    const rehearsal = call.risk?.rehearsal;
    // A diff reveals file contents, and a rehearsal runs without approval.
    if (rehearsal && viewer.role === 'agent' && !mayUseTool(viewer, 'read_file')) {
      for (const change of [...rehearsal.created, ...rehearsal.modified, ...rehearsal.deleted])
        delete change.diff;
    }
    return call;
  }

  /**
   * Gives a function that lets go of large rows, for a caller that holds many calls before it views any. Once the rows
   * that it kept total `SMALL_ROWS_CHARS`, further calls are read again when they are viewed.
   */
  createDeferrer(viewer: Principal): (row: CallRow) => DeferredCall {
    let room = SMALL_ROWS_CHARS;
    return (row) => {
      const chars = countRowChars(row);
      const isLarge = chars > room;
      if (!isLarge) room -= chars;
      return this.defer(viewer, row, isLarge);
    };
  }

  private defer(viewer: Principal, given: CallRow, isLarge: boolean): DeferredCall {
    // A row that will soon be masked is kept, since its waiting caller gets the real values.
    const isKept = !isLarge || (given.redactVersion !== null && given.parentId === null);
    const row = isKept ? given : withoutLargeColumns(given);
    const { tenantId, id, tool, status } = row;
    const viewKept = (): Promise<Call> => this.view(viewer, row);
    if (isKept) return { id, tool, status, isLarge, view: viewKept, viewOrOutline: viewKept };
    const view = (): Promise<Call> =>
      this.largeViews.run(tenantId, async () => this.view(viewer, await this.read(viewer, id)));
    const viewOrOutline = (): Promise<Call> =>
      view().catch(async (error: unknown) => {
        if (!isTransient(error) && !(error instanceof Problem)) throw error;
        return this.view(viewer, hasEnded(row) ? { ...row, status: 'running', finishedAt: null } : row);
      });
    return { id, tool, status, isLarge, view, viewOrOutline };
  }

  /** A tenant over its share of the event loop could otherwise fill the heap with rows that wait to be parsed. */
  private deferIfBusy(viewer: Principal, row: CallRow): DeferredCall {
    const isLarge = countRowChars(row) > SMALL_ROWS_CHARS && eventLoopWaitMs(row.tenantId) > 0;
    return this.defer(viewer, row, isLarge);
  }

  private async findKeyNames(viewer: Principal, row: CallRow): Promise<KeyNames> {
    const find = async (actor: string | null): Promise<string | null> => {
      const id = findActorKey(actor);
      if (!id) return null;
      return id === viewer.keyId ? viewer.name : this.keys.findName(row.tenantId, id);
    };
    return {
      keyName: await find(`key:${row.keyId}`),
      decidedByName: await find(row.decidedBy),
      cancelledByName: await find(row.cancelledBy),
    };
  }

  private async *follow(principal: Principal, row: CallRow, signal: AbortSignal): AsyncGenerator<CallEvent> {
    for await (const item of this.waiter.follow(principal, row, signal))
      yield 'stream' in item
        ? { event: 'output', data: item }
        : { event: 'status', data: await this.view(principal, item) };
  }

  private async requestStop(call: CallRow, actor: string): Promise<boolean> {
    const isRunning = await this.running.requestStop(call, actor);
    if (isRunning) this.bus.publish(CANCELLATIONS, call.id);
    return isRunning;
  }
}
