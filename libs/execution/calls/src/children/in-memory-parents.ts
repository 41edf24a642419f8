import { Injectable } from '@nestjs/common';
import { Config } from '#platform/config';
import { Problem, type Call, type CallError, type Principal, type RefusedCall } from '#shared/contracts';
import { Calls } from '../calls.js';
import type { RunningCall } from '../execution/runtime.js';
import type { CallRow } from '../store/call-row.js';
import { CallUpdates } from '../store/call-updates.js';
import type { Watch } from '../store/watched-call.js';
import { ChildCalls, describeHold, type ChildRequest } from './child-calls.js';

const PRINCIPAL_MS = 1000;
/** Past this many, the rows of ended children are dropped and read again when their turn comes. */
const MAX_KEPT_ROWS = 16;

/** How a child ended, without its result. `index` is its position among its parent's calls. */
export interface ChildEnding {
  index: number;
  tool: string;
  id: string | null;
  status: string;
  refusal?: CallError;
  endedAt: number;
}

/** Serves the parents that stay in memory while their children run, and bounds their number. */
@Injectable()
export class InMemoryParents {
  private readonly withoutSlot = new Set<RunningCall>();

  constructor(
    private readonly config: Config,
    readonly calls: Calls,
    readonly childCalls: ChildCalls,
    readonly updates: CallUpdates,
  ) {}

  async withChildren<Result>(
    parent: RunningCall,
    work: (children: AwaitedChildren) => Promise<Result>,
  ): Promise<Result> {
    const children = new AwaitedChildren(this, parent);
    try {
      return await work(children);
    } finally {
      children.close();
      this.withoutSlot.delete(parent);
    }
  }

  /** Frees the parent's slot for its children. False if too many parents are live without a slot already. */
  releaseSlot(parent: RunningCall): boolean {
    const { withoutSlot } = this;
    if (withoutSlot.has(parent)) return true;
    const { livePrograms, tenantSharePercent } = this.config;
    const ofTenant = [...withoutSlot].filter(({ tenant }) => tenant.id === parent.tenant.id).length;
    if (withoutSlot.size >= livePrograms || ofTenant >= (livePrograms * tenantSharePercent) / 100)
      return false;
    withoutSlot.add(parent);
    parent.releaseSlot();
    return true;
  }
}

/** The children of one live parent, from their start until the parent has taken their endings. */
export class AwaitedChildren {
  private readonly watches = new Set<Watch>();
  private readonly endings: ChildEnding[] = [];
  private readonly rows = new Map<string, CallRow>();
  /** Ids of the held children that were cancelled. Their watches still show them as held for a moment. */
  private readonly cancelled = new Set<string>();
  private principal?: { loading: Promise<Principal>; until: number };
  private fault?: { error: unknown };
  private resume?: () => void;

  constructor(
    private readonly services: InMemoryParents,
    private readonly parent: RunningCall,
  ) {}

  get unfinished(): number {
    return this.watches.size;
  }

  /** The ids of the children that wait for approval. */
  get held(): string[] {
    return [...this.watches].flatMap(({ row }) =>
      row.status === 'awaiting_approval' && !this.cancelled.has(row.id) ? row.id : [],
    );
  }

  /** The earliest ending that has not been taken. */
  get next(): ChildEnding | undefined {
    return this.endings[0];
  }

  /** Makes calls, by their index. An index that was used before gives the call that was made then. */
  async start(requests: [number, ChildRequest][]): Promise<void> {
    if (requests.length === 0) return;
    const { childCalls, updates } = this.services;
    const principal = await this.loadPrincipal();
    const admissions = requests.map(async ([index, request]) => {
      const refused = await childCalls.admit(this.parent, principal, request, String(index), async (row) => {
        if (row.finishedAt) this.noteEnding(index, row, row.finishedAt);
        else void this.follow(index, updates.watch(row, false));
        if (row.status === 'awaiting_approval') await this.announceHold(principal, row);
        return undefined;
      });
      if (!refused) return;
      const { tool, status, error: refusal } = refused;
      this.addEnding({ index, tool, id: null, status, refusal, endedAt: Date.now() });
    });
    // No watch may open after a failure has closed the others.
    await Promise.allSettled(admissions);
    await Promise.all(admissions);
  }

  /** Waits up to `waitMs` for an ending. It returns early when `interruption` aborts, and throws if the parent is stopped. */
  async wait(waitMs: number, interruption?: AbortSignal): Promise<void> {
    const signals = [this.parent.signal, ...(interruption ? [interruption] : [])];
    if (!this.next && !this.fault && waitMs > 0 && !signals.some(({ aborted }) => aborted)) {
      const { promise, resolve } = Promise.withResolvers<unknown>();
      const resume = (): void => resolve(undefined);
      const timer = setTimeout(resume, waitMs);
      this.resume = resume;
      for (const signal of signals) signal.addEventListener('abort', resume);
      await promise;
      clearTimeout(timer);
      for (const signal of signals) signal.removeEventListener('abort', resume);
    }
    this.parent.signal.throwIfAborted();
    if (this.fault) throw this.fault.error;
  }

  take(): ChildEnding | undefined {
    return this.endings.shift();
  }

  /** The call behind an ending, which may be one from an earlier attempt. */
  async read({ id, tool, refusal }: ChildEnding): Promise<Call | RefusedCall> {
    if (refusal) return { id: null, tool, status: 'refused', error: refusal };
    const { calls } = this.services;
    const principal = await this.loadPrincipal();
    const row = this.rows.get(id ?? '') ?? (await calls.read(principal, id ?? ''));
    this.rows.delete(row.id);
    return calls.view(principal, row);
  }

  async cancelHeld(): Promise<void> {
    for (const id of this.held) {
      this.cancelled.add(id);
      await this.services.calls.cancel(await this.loadPrincipal(), id).catch((error: unknown) => {
        if (!(error instanceof Problem) || error.code !== 'conflict') throw error;
      });
    }
  }

  close(): void {
    const watches = [...this.watches];
    this.watches.clear();
    for (const watch of watches) watch.wake();
  }

  private loadPrincipal(): Promise<Principal> {
    if (!this.principal || this.principal.until < performance.now()) {
      const loading = this.services.childCalls.loadPrincipal(this.parent);
      this.principal = { loading, until: performance.now() + PRINCIPAL_MS };
    }
    return this.principal.loading;
  }

  private async announceHold(principal: Principal, row: CallRow): Promise<void> {
    this.parent.emit(describeHold(await this.services.calls.view(principal, row)));
  }

  private async follow(index: number, watch: Watch): Promise<void> {
    this.watches.add(watch);
    try {
      while (!watch.row.finishedAt && this.watches.has(watch)) await watch.next();
      if (watch.row.finishedAt) this.noteEnding(index, watch.row, watch.row.finishedAt);
    } catch (error) {
      this.fault = { error };
      this.resume?.();
    } finally {
      this.watches.delete(watch);
      watch.dispose();
    }
  }

  private noteEnding(index: number, row: CallRow, finishedAt: Date): void {
    const { id, tool, status } = row;
    if (this.rows.size < MAX_KEPT_ROWS) this.rows.set(id, row);
    this.addEnding({ index, tool, id, status, endedAt: finishedAt.getTime() });
  }

  private addEnding(ending: ChildEnding): void {
    const position = this.endings.findLastIndex(({ endedAt }) => endedAt <= ending.endedAt) + 1;
    this.endings.splice(position, 0, ending);
    this.resume?.();
  }
}
