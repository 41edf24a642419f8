import { Injectable } from '@nestjs/common';
import { Bus } from '#platform/redis';
import { Backlog } from '../admission/backlog.js';
import { failure, type CallKey } from '../store/call-row.js';
import { CallWriter, type ClaimedCall } from '../store/call-writer.js';
import { CANCELLATIONS } from './leases.js';
import type { ResumeCondition } from './runtime.js';
import { CANCELLED } from './stop-reasons.js';
import { RunningCallStore } from '../store/running-calls.js';

/** A parent that waits for its children is `running` with no lease, and so holds no slot and no worker. */
@Injectable()
export class ParentCalls {
  constructor(
    private readonly running: RunningCallStore,
    private readonly bus: Bus,
    private readonly backlog: Backlog,
    private readonly writer: CallWriter,
  ) {}

  park(call: ClaimedCall, parking: ResumeCondition): Promise<void> {
    return this.running.park(call, parking);
  }

  /** Requeues a waiting parent whose wait is over. With no `parent`, requeues all such parents. */
  async wake(parent?: CallKey): Promise<void> {
    for (const call of await (parent ? this.running.wake(parent) : this.running.wakeAll()))
      this.backlog.enqueue(call);
  }

  /** Cancels the unfinished children of calls that failed or were stopped: of `parent`, or of all. */
  async cancelOrphans(parent?: CallKey): Promise<void> {
    const rows = await this.running.requestStopOfOrphans(parent);
    for (const { id, status } of rows) if (status === 'running') this.bus.publish(CANCELLATIONS, id);
    const result = failure(CANCELLED);
    await this.writer.endEach(
      rows
        .filter(({ status }) => status !== 'running')
        .map((call) => ({ call, from: call.status, status: 'cancelled', result, actor: 'sweeper' })),
    );
  }
}
