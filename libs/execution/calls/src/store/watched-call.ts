import { notFound, type CallStatus, type OutputChunk } from '#shared/contracts';
import type { Database } from '#platform/database';
import type { OutputLog } from '#platform/redis';
import { yieldToOtherTenants } from '#platform/process';
import type { CallRow } from './call-row.js';

/** A change to a call. An update with only an id means "read the row again". */
export interface Update<Time> {
  id: string;
  status?: CallStatus;
  attempt?: number;
  result?: string;
  risk?: string;
  startedAt?: Time | null;
  finishedAt?: Time | null;
}

/** A read that many callers share, and that is made only after a change. */
class SharedRead {
  isDue = false;
  private reading?: Promise<void>;

  constructor(private readonly read: () => Promise<void>) {}

  /** Resolves once every change noted before this call has been read. */
  async finish(): Promise<void> {
    await this.reading;
    if (this.isDue && !this.reading) {
      this.isDue = false;
      this.reading = this.read()
        .catch((error: unknown) => {
          this.isDue = true;
          throw error;
        })
        .finally(() => (this.reading = undefined));
    }
    await this.reading;
  }
}

/** This process's single copy of a call that has waiters. */
export class WatchedCall {
  readonly watches = new Set<Watch>();
  readonly output: OutputChunk[] = [];
  readonly rowRead = new SharedRead(() => this.readRow());
  readonly outputRead = new SharedRead(() => this.readOutput());
  /** Whether the last poll found a newer state in Postgres. */
  wasBehind = false;
  private lastOutputId?: string;

  constructor(
    public row: CallRow,
    private readonly database: Database,
    private readonly outputLog: OutputLog,
  ) {
    this.outputRead.isDue = true;
  }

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
      this.rowRead.isDue = true;
    }
    // The hint that output grew may have been lost.
    this.noteOutput();
  }

  noteOutput(): void {
    this.outputRead.isDue = true;
    for (const watch of this.watches) watch.wake();
  }

  private async readRow(): Promise<void> {
    const before = this.row;
    const { tenantId, id } = before;
    const row = await this.database.inTenant(tenantId, (tx) =>
      tx.call.findFirst({ where: { tenantId, id } }),
    );
    if (!row) throw notFound('call');
    // An update that arrived during the read may be newer than what was read.
    if (this.row.finishedAt || (this.row !== before && !row.finishedAt)) return;
    if (row.status !== this.row.status) this.noteOutput();
    this.row = row as CallRow;
  }

  private async readOutput(): Promise<void> {
    for (const { id, chunk } of await this.outputLog.read(this.row.id, this.lastOutputId)) {
      this.lastOutputId = id;
      this.output.push(chunk);
    }
  }
}

/** One listener's view of a call, kept current until it is disposed. */
export class Watch {
  private resume?: () => void;
  private hasChanged = false;

  constructor(
    private readonly call: WatchedCall,
    readonly dispose: () => void,
  ) {}

  get row(): CallRow {
    return this.call.row;
  }

  /** Ends the current or next wait early. */
  wake(): void {
    this.hasChanged = true;
    this.resume?.();
  }

  /** Waits until something may have changed. */
  async next(): Promise<void> {
    const { call } = this;
    if (!this.hasChanged && !call.rowRead.isDue)
      await new Promise<void>((resolve) => (this.resume = resolve));
    this.hasChanged = false;
    await call.rowRead.finish();
    await this.yieldIfCrowded();
  }

  /** The output from this position on. */
  async readOutput(position: number): Promise<OutputChunk[]> {
    await this.call.outputRead.finish();
    await this.yieldIfCrowded();
    return this.call.output.slice(position);
  }

  /** Thousands may wake at once, each with a large reply to write. */
  private async yieldIfCrowded(): Promise<void> {
    if (this.call.watches.size > 1) await yieldToOtherTenants(this.row.tenantId);
  }
}
