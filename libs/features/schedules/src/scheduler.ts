import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Calls } from '#execution/calls';
import { Config } from '#platform/config';
import {
  DAY_MS,
  opaqueObject,
  parseStored,
  Problem,
  toStorableText,
  storedResult,
  type CallRequest,
  type CallResult,
  type JsonObject,
  type Principal,
} from '#shared/contracts';
import { Database, type Prisma, type Schedule, type Transaction } from '#platform/database';
import { Keys } from '#security/identity';
import { Redactors } from '#security/policy';
import { runPaced, Lifecycle } from '#platform/process';
import { log } from '#platform/telemetry';
import { emitScheduleEvent, KEY_GONE, parseTiming, taskDetailsSchema } from './rows.js';
import { findNextFiring } from './timing.js';

const TICK_MS = 500;
const BATCH = 50;

interface EndedTask extends Key {
  callId: string;
  status: string | null;
  result: string | null;
  redactVersion: number | null;
  /** Read only under `redact`. */
  args: string | null;
}

/** Refusals after which the same firing is tried again. */
const PASSING = ['unavailable', 'tool_unavailable', 'too_many_unfinished', 'tenant_busy'];
const IS_DUE = `status = 'active' AND due_at <= now() AND NOT awaits_call AND (claimed_until > now()) IS NOT TRUE`;
export const TAKE_DUE = `
  UPDATE schedules SET claimed_until = now() + $2 * interval '1 ms'
  WHERE id = ANY (ARRAY(SELECT id FROM schedules WHERE ${IS_DUE} ORDER BY due_at LIMIT $1 FOR UPDATE SKIP LOCKED))
  RETURNING tenant_id AS "tenantId", id, due_at AS "dueAt"`;
/** `LIMIT` keeps this a lookup for each task. In a join, Postgres may compare each task with all of a tenant's calls. */
const ENDED_TASKS = `schedules s
  LEFT JOIN LATERAL (SELECT * FROM calls WHERE tenant_id = s.tenant_id AND id = s.last_call_id LIMIT 1) c ON true
  WHERE s.awaits_call AND (c.id IS NULL OR c.finished_at IS NOT NULL)`;
export const READ_ENDED_TASKS = `
  SELECT s.tenant_id AS "tenantId", s.id, s.last_call_id AS "callId", c.status, c.result,
    c.redact_version AS "redactVersion", CASE WHEN c.redact_version IS NOT NULL THEN c.args END AS args
  FROM ${ENDED_TASKS} LIMIT $1`;

type Key = Pick<Schedule, 'tenantId' | 'id'>;
type DueSchedule = Schedule & { dueAt: Date };
type Changes = Prisma.ScheduleUpdateManyMutationInput;

const isSubscription = ({ kind }: Schedule): boolean => kind === 'feed' || kind === 'price';

function toRequest(row: Schedule): CallRequest {
  const { tool, args } = isSubscription(row)
    ? { tool: 'subscribe', args: { action: 'check', name: row.id } }
    : parseStored(taskDetailsSchema, row.details);
  return { tool, args, user: row.user || undefined };
}

/** A subscription emits its own events, so only a new kind of failure of its check is reported. */
async function report(
  tx: Transaction,
  row: Schedule,
  outcome: JsonObject & Pick<CallResult, 'error'>,
): Promise<void> {
  if (!isSubscription(row))
    await emitScheduleEvent(tx, row, 'task.finished', { tool: toRequest(row).tool, ...outcome });
  else if (outcome.error && outcome.error.message !== row.lastError)
    await emitScheduleEvent(tx, row, 'subscription.failed', { error: outcome.error });
}

/** Goes on past a row that fails. Returns the number of successes. */
async function forEachRow<Row extends Key>(
  rows: Row[],
  failure: string,
  work: (row: Row) => Promise<void>,
): Promise<number> {
  let succeeded = 0;
  for (const row of rows) {
    await work(row).then(
      () => succeeded++,
      (err: unknown) => log.warn({ err, scheduleId: row.id }, failure),
    );
  }
  return succeeded;
}

/**
 * Turns due schedules into calls. The claim only spares other workers the effort: a firing happens once
 * because its call is keyed by schedule and due time, and its event commits with the move to the next time.
 */
@Injectable()
export class Scheduler implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly database: Database,
    private readonly keys: Keys,
    private readonly calls: Calls,
    private readonly redactors: Redactors,
  ) {}

  onApplicationBootstrap(): void {
    this.lifecycle.everyForTenants(
      TICK_MS,
      'fire schedules',
      () => this.listDueTenants(),
      async (tenantId) => {
        while (
          !this.lifecycle.stopping.aborted &&
          Math.max(await this.reportEnded(tenantId), await this.fireDue(tenantId)) === BATCH
        );
      },
    );
    this.lifecycle.every(DAY_MS, 'expire schedules', () => {
      const lt = new Date(Date.now() - this.config.retentionDays * DAY_MS);
      return this.database.allTenants.prisma.schedule.deleteMany({
        where: { status: 'done', lastFiredAt: { lt } },
      });
    });
  }

  private async listDueTenants(): Promise<string[]> {
    const { rows } = await this.database.allTenants.pool.query<Pick<Key, 'tenantId'>>(
      `SELECT tenant_id AS "tenantId" FROM schedules WHERE ${IS_DUE} UNION SELECT s.tenant_id FROM ${ENDED_TASKS}`,
    );
    return rows.map(({ tenantId }) => tenantId);
  }

  private async fireDue(tenantId: string): Promise<number> {
    const rows = await this.database.queryInTenant<Key>(tenantId, TAKE_DUE, [BATCH, this.config.leaseMs]);
    await forEachRow(rows, 'firing put off', (key) => this.fire(key));
    return rows.length;
  }

  private async fire(claimed: Key): Promise<void> {
    const row = (await this.database.inTenant(claimed.tenantId, (tx) =>
      tx.schedule.findFirst({ where: { ...claimed, status: 'active' } }),
    )) as DueSchedule | null;
    if (!row) return;
    const principal = await this.keys.findCurrent(row.tenantId, row.keyId);
    if (!principal) {
      await this.settle(row, { status: 'stopped', lastError: KEY_GONE }, (tx) =>
        emitScheduleEvent(tx, row, 'schedule.stopped', { reason: KEY_GONE }),
      );
    } else if (row.kind === 'reminder') {
      const reminder = { ...parseStored(opaqueObject, row.details), dueAt: row.dueAt };
      await this.advance(row, {}, (tx) => emitScheduleEvent(tx, row, 'reminder.fired', reminder));
    } else await this.call(row, principal);
  }

  private async call(row: DueSchedule, principal: Principal): Promise<void> {
    try {
      const idempotencyKey = `schedule:${row.id}:${row.dueAt.toISOString()}`;
      const { id } = await this.calls.submit(principal, toRequest(row), 0, {
        idempotencyKey,
        requestDigest: idempotencyKey,
        requesterIds: row.requesterIds,
      });
      await this.advance(row, { lastCallId: id, awaitsCall: true });
    } catch (problem) {
      if (!(problem instanceof Problem)) throw problem;
      const error = { code: problem.code, message: toStorableText(await this.maskRefusal(row, problem)) };
      const lastError = error.message;
      if (!PASSING.includes(error.code)) {
        await this.advance(row, { lastError }, (tx) =>
          report(tx, row, { callId: null, status: 'refused', error }),
        );
      } else if (lastError !== row.lastError) {
        await this.settle(row, { lastError, claimedUntil: row.claimedUntil }, (tx) =>
          emitScheduleEvent(tx, row, 'schedule.delayed', { error }),
        );
      }
    }
  }

  /** Moves to the first due time after now, so that missed firings collapse into a single firing. */
  private async advance(
    row: DueSchedule,
    changes: Changes,
    tell?: (tx: Transaction) => Promise<void>,
  ): Promise<void> {
    const dueAt = await runPaced(row.tenantId, () =>
      findNextFiring(parseTiming(row), Math.max(Date.now(), row.dueAt.getTime())),
    );
    return this.settle(
      row,
      { ...changes, dueAt, lastFiredAt: new Date(), ...(!dueAt && { status: 'done' }) },
      tell,
    );
  }

  /** Does nothing if another worker has dealt with this due time. */
  private settle(
    { tenantId, id, dueAt }: DueSchedule,
    changes: Changes,
    tell?: (tx: Transaction) => Promise<void>,
  ): Promise<void> {
    return this.database.inTenant(tenantId, async (tx) => {
      const { count } = await tx.schedule.updateMany({
        where: { id, dueAt, status: { not: 'stopped' } },
        data: { claimedUntil: null, ...changes },
      });
      if (count > 0) await tell?.(tx);
    });
  }

  private async maskRefusal(row: DueSchedule, { message }: Problem): Promise<string> {
    const redactor = await this.redactors.findCurrent(row.tenantId);
    if (!redactor) return message;
    const values = await redactor.findValues(() => ({ args: toRequest(row).args }));
    return (await redactor.maskBeforeStoring({ message }, values)).message;
  }

  /** Events are sent on at once, so under `redact` the outcome is masked from the start. */
  private async readOutcome(
    task: EndedTask,
  ): Promise<Pick<CallResult, 'output' | 'note' | 'error' | 'truncated'>> {
    if (task.result === null) return { output: '', error: null, truncated: false };
    const { output, note, error, data, truncated } = parseStored(storedResult, task.result);
    const redactor = await this.redactors.find(task);
    if (!redactor) return { output, note, error, truncated };
    const values = await redactor.findValues(() => ({
      args: parseStored(opaqueObject, task.args ?? '{}'),
      data,
    }));
    return { ...(await redactor.maskBeforeStoring({ output, note, error }, values)), truncated };
  }

  private async reportEnded(tenantId: string): Promise<number> {
    const rows = await this.database.queryInTenant<EndedTask>(tenantId, READ_ENDED_TASKS, [BATCH]);
    return forEachRow(rows, 'end of a task not reported', async (task) => {
      const { id, callId, status } = task;
      const outcome = await this.readOutcome(task);
      const { error } = outcome;
      await this.database.inTenant(tenantId, async (tx) => {
        const where = { id, lastCallId: callId, awaitsCall: true };
        const row = await tx.schedule.findFirst({ where });
        const data = { awaitsCall: false, lastError: error && toStorableText(error.message) };
        const { count } = await tx.schedule.updateMany({ where, data });
        if (row && count > 0 && status) await report(tx, row, { callId, status, ...outcome });
      });
    });
  }
}
