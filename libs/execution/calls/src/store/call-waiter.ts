import { Injectable } from '@nestjs/common';
import type { OutputChunk, Principal } from '#shared/contracts';
import { LongLivedRequests } from '#security/identity';
import { yieldToOtherTenants, Lifecycle } from '#platform/process';
import { isTransient } from '../transient-errors.js';
import { countRowChars, type CallRow } from './call-row.js';
import { CallUpdates } from './call-updates.js';

const CHUNKS_PER_TURN = 32;

export interface Wait {
  isDone: (row: CallRow) => boolean;
  waitMs: number;
  /** The row was read a moment ago, and not just written. */
  mayBeStale: boolean;
}

/** Waits for calls and follows them, for as long as the caller's credential holds. */
@Injectable()
export class CallWaiter {
  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly longLivedRequests: LongLivedRequests,
    private readonly updates: CallUpdates,
  ) {}

  /** Resolves to the row when the call is done or the time is up, or to undefined if the credential ended first. */
  async wait(
    principal: Principal,
    row: CallRow,
    { isDone, waitMs, mayBeStale }: Wait,
  ): Promise<CallRow | undefined> {
    const watch = this.updates.watch(row, mayBeStale);
    const openRequest = this.longLivedRequests.open(principal, () => watch.wake(), countRowChars(row));
    const time = { isUp: false };
    const timer = setTimeout(() => {
      time.isUp = true;
      watch.wake();
    }, waitMs);
    try {
      while (!isDone(watch.row) && !time.isUp && !openRequest.isCutOff && !this.lifecycle.stopping.aborted)
        await watch.next();
    } catch (error) {
      // The call was accepted, so the caller must get its id even if the wait fails.
      if (!isTransient(error)) throw error;
    } finally {
      clearTimeout(timer);
      openRequest.close();
      watch.dispose();
    }
    return openRequest.isCutOff ? undefined : watch.row;
  }

  /** Each new status and all output, from the start. The final status comes last. */
  async *follow(
    principal: Principal,
    row: CallRow,
    signal: AbortSignal,
  ): AsyncGenerator<CallRow | OutputChunk> {
    const watch = this.updates.watch(row, true);
    const openRequest = this.longLivedRequests.open(principal, () => watch.wake(), countRowChars(row));
    signal.addEventListener('abort', () => watch.wake());
    const isOpen = (): boolean => !signal.aborted && !openRequest.isCutOff;
    try {
      let shownStatus;
      for (let position = 0; isOpen();) {
        const current = watch.row;
        if (!current.finishedAt && current.status !== shownStatus) yield current;
        shownStatus = current.status;
        const chunks = await watch.readOutput(position);
        position += chunks.length;
        for (const [index, item] of (current.finishedAt ? [...chunks, current] : chunks).entries()) {
          // Each chunk is too quick to be counted, and thousands may be replayed at once.
          if ((index + 1) % CHUNKS_PER_TURN === 0) await yieldToOtherTenants(row.tenantId);
          if (isOpen()) yield item;
        }
        if (current.finishedAt) return;
        await watch.next();
      }
    } finally {
      openRequest.close();
      watch.dispose();
    }
  }
}
