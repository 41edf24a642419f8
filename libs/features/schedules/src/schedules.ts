import { Injectable } from '@nestjs/common';
import { v7 as uuid } from 'uuid';
import type { z } from 'zod';
import { listRequesterKeys } from '#execution/calls';
import { recordAudit } from '#security/audit';
import { Config } from '#platform/config';
import {
  actorName,
  idSchema,
  MAX_PAGE_BYTES,
  notFound,
  parseStored,
  Problem,
  type JsonObject,
  type Page,
  type Principal,
  type ScheduleFilter,
  type ScheduleInfo,
  type ScheduleKind,
} from '#shared/contracts';
import { Database, Prisma, type Schedule, type Transaction } from '#platform/database';
import { Keys } from '#security/identity';
import { emitEvents } from '#platform/events';
import { runChargedToTenant, runPaced, yieldToOtherTenants } from '#platform/process';
import { readPage } from './paging.js';
import {
  toScheduleEvent,
  applyKeyEnd,
  countSchedules,
  findHeldCalls,
  toScheduleInfo,
  lockSchedules,
  parseTiming,
  whereStatus,
} from './rows.js';
import { findNextFiring, type Timing } from './timing.js';

const UNFINISHED = { status: { not: 'done' } };

/** Who acts, and which schedules they can see. */
export interface Scope {
  tenantId: string;
  keyId: string;
  /** The call that acts, if it is a tool's doing. */
  callId?: string;
  actor: string;
  sees: Prisma.ScheduleWhereInput;
}

export type UserScope = Scope & { user: string };

/** As with calls, an agent sees its own, and a key fixed to a user sees that user's. */
export function toKeyScope(principal: Principal): Scope {
  const { tenantId, keyId, role, user } = principal;
  const sees = { keyId: role === 'agent' ? keyId : Prisma.skip, user: user ?? Prisma.skip };
  return { tenantId, keyId, actor: actorName(principal), sees };
}

export interface ScheduleFields {
  kind: ScheduleKind;
  name: string;
  timing: Timing;
  details: JsonObject;
  /** What a subscription remembers between checks. */
  state?: object;
}

/** The result of a subscription's check, given the previous state. */
export interface SubscriptionCheckResult<State> {
  state: State;
  hits: JsonObject[];
}

type Changes = Prisma.ScheduleUpdateManyMutationInput;

async function findRow(tx: Transaction, { sees }: Scope, id: string): Promise<Schedule> {
  await tx.$executeRaw`SELECT FROM schedules WHERE id = ${id}::uuid FOR UPDATE`;
  const row = await tx.schedule.findFirst({ where: { ...sees, id }, include: { key: true } });
  if (!row) throw notFound('schedule');
  return applyKeyEnd(row);
}

async function describeRow(tx: Transaction, row: Schedule): Promise<ScheduleInfo> {
  return toScheduleInfo(row, await findHeldCalls(tx, [row]));
}

type ScheduleVerb = 'created' | 'updated' | 'paused' | 'resumed' | 'triggered' | 'deleted';

function recordScheduleAudit(
  tx: Transaction,
  { tenantId, actor }: Scope,
  verb: ScheduleVerb,
  { id, kind }: Schedule,
): Promise<void> {
  return recordAudit(tx, { tenantId, actor, action: `schedule.${verb}`, details: { id, kind } });
}

async function assertNameFree(tx: Transaction, { tenantId, sees }: Scope, name: string): Promise<void> {
  await lockSchedules(tx, tenantId);
  const where = {
    ...sees,
    name,
    OR: [whereStatus('active'), whereStatus('paused')],
    NOT: { kind: 'reminder' },
  };
  if (await tx.schedule.count({ where }))
    throw new Problem('conflict', `"${name}" exists already. Choose another name.`);
}

/** Whoever sets a schedule going asks for its calls, and so may not approve them. */
async function addRequesters(
  tx: Transaction,
  { tenantId, keyId, callId }: Scope,
  row?: Schedule,
): Promise<string[]> {
  const requesters = callId ? await listRequesterKeys(tx, tenantId, callId) : [];
  return [...new Set([...(row ? [row.keyId, ...row.requesterIds] : []), keyId, ...requesters])];
}

function assertLive({ name, status, lastError }: Schedule): void {
  if (status === 'done' || status === 'stopped')
    throw new Problem('conflict', `"${name}" is ${status}. ${lastError ?? ''}`.trim());
}

/** Reminders, tasks, subscriptions and skills' crons, as they are stored. */
@Injectable()
export class Schedules {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly keys: Keys,
  ) {}

  /** The scope for a tool: the schedules of these kinds that the call's key and user may see. */
  async resolveScope(
    call: { id: string; tenant: { id: string }; keyId: string; user: string | null },
    ...kinds: ScheduleKind[]
  ): Promise<UserScope> {
    const principal = await this.keys.getCurrent(call.tenant.id, call.keyId);
    const scope = toKeyScope(principal);
    const user = call.user ?? '';
    return { ...scope, callId: call.id, user, sees: { ...scope.sees, user, kind: { in: kinds } } };
  }

  async create(
    scope: UserScope,
    { kind, name, timing, details, state = {} }: ScheduleFields,
  ): Promise<ScheduleInfo> {
    const { tenantId, keyId, user } = scope;
    const { maxSchedules } = this.config;
    // The due time may have passed since the phrase was parsed.
    const dueAt = await runPaced(
      tenantId,
      () => findNextFiring(timing, Date.now()) ?? findNextFiring(timing, 0),
    );
    return this.database.inTenant(tenantId, async (tx) => {
      await assertNameFree(tx, scope, name);
      if ((await countSchedules(tx)) >= maxSchedules)
        throw new Problem(
          'too_many_unfinished',
          `A tenant may have ${maxSchedules} schedules. Delete some first.`,
        );
      const row = await tx.schedule.create({
        data: {
          ...{ tenantId, id: uuid(), keyId, user, kind, name, status: 'active' },
          requesterIds: await addRequesters(tx, scope),
          timing: JSON.stringify(timing),
          details: JSON.stringify(details),
          state: JSON.stringify(state),
          dueAt,
        },
      });
      await recordScheduleAudit(tx, scope, 'created', row);
      return toScheduleInfo(row);
    });
  }

  /** Newest first. A page of large schedules ends early. */
  list(scope: Scope, { cursor, limit, status, ...equal }: ScheduleFilter): Promise<Page<ScheduleInfo>> {
    const where = {
      AND: [scope.sees, equal, status ? whereStatus(status) : {}],
      id: { lt: cursor ?? Prisma.skip },
    };
    return readPage(this.database, scope.tenantId, where, limit, MAX_PAGE_BYTES);
  }

  /** Newest first, without finished schedules. With a `nextCursor`, the rest were too large to read. */
  current({ tenantId, sees }: Scope): Promise<Page<ScheduleInfo>> {
    return readPage(this.database, tenantId, { AND: [sees, UNFINISHED] });
  }

  /** Every current schedule, newest first, without the details that can make a row large. */
  async listNames(
    { tenantId, sees }: Scope,
    where: Scope['sees'] = {},
  ): Promise<Pick<Schedule, 'id' | 'name' | 'status'>[]> {
    const rows = await this.database.inTenant(tenantId, (tx) =>
      tx.schedule.findMany({
        where: { AND: [sees, UNFINISHED, where] },
        include: { key: true },
        orderBy: { id: 'desc' },
        omit: { state: true, details: true },
      }),
    );
    return rows.map((row) => applyKeyEnd({ ...row, state: '', details: '' }));
  }

  /** Finds a current schedule by id, or by name in any letter case. */
  async getByName(scope: Scope, wanted: string): Promise<ScheduleInfo> {
    let found = await this.listNames(
      scope,
      idSchema.safeParse(wanted).success ? { id: wanted } : { name: wanted },
    );
    if (found.length === 0)
      found = (await this.listNames(scope)).filter(({ name }) => name.toLowerCase() === wanted.toLowerCase());
    // A name is free again once its schedule has stopped.
    const live = found.filter(({ status }) => status !== 'stopped');
    if (live.length > 1)
      throw new Problem('conflict', `Several are named "${wanted}". Give the id that the action list shows.`);
    const schedule = live[0] ?? found[0];
    if (!schedule)
      throw new Problem('not_found', `Nothing is named "${wanted}". The action list shows what there is.`);
    return this.get(scope, schedule.id);
  }

  get(scope: Scope, id: string): Promise<ScheduleInfo> {
    return this.database.inTenant(scope.tenantId, async (tx) =>
      describeRow(tx, await findRow(tx, scope, id)),
    );
  }

  pause(scope: Scope, id: string): Promise<ScheduleInfo> {
    return this.change(scope, id, 'paused', (row) => {
      assertLive(row);
      return { status: 'paused' };
    });
  }

  /** Repeats that fell in the pause are skipped. A single firing that did is made at once. */
  async resume(scope: Scope, id: string): Promise<ScheduleInfo> {
    // Waits for the tenant's share here, where it holds no lock.
    await yieldToOtherTenants(scope.tenantId);
    return this.change(scope, id, 'resumed', async (row, tx) => {
      assertLive(row);
      const next =
        row.status === 'paused'
          ? runChargedToTenant(scope.tenantId, () => findNextFiring(parseTiming(row), Date.now()))
          : null;
      return {
        status: 'active',
        dueAt: next ?? row.dueAt,
        requesterIds: await addRequesters(tx, scope, row),
      };
    });
  }

  trigger(scope: Scope, id: string): Promise<ScheduleInfo> {
    return this.change(scope, id, 'triggered', async (row, tx) => {
      assertLive(row);
      if (row.status === 'paused') throw new Problem('conflict', `"${row.name}" is paused. Resume it first.`);
      return { dueAt: new Date(), requesterIds: await addRequesters(tx, scope, row) };
    });
  }

  /** The schedule takes the rights of the key that changes it, so that no key can run work under another key's rights. */
  async update(
    scope: Scope,
    id: string,
    { name, timing, details }: Partial<ScheduleFields>,
  ): Promise<ScheduleInfo> {
    const dueAt = timing && (await runPaced(scope.tenantId, () => findNextFiring(timing, Date.now())));
    return this.change(scope, id, 'updated', async (row, tx) => {
      if (name && name !== row.name) await assertNameFree(tx, scope, name);
      return {
        keyId: scope.keyId,
        requesterIds: await addRequesters(tx, scope, row),
        name: name ?? row.name,
        details: details ? JSON.stringify(details) : row.details,
        status: row.status === 'paused' ? 'paused' : 'active',
        lastError: null,
        ...(timing && { timing: JSON.stringify(timing), dueAt: dueAt ?? null }),
      };
    });
  }

  async remove(scope: Scope, id: string): Promise<void> {
    await this.database.inTenant(scope.tenantId, async (tx) => {
      await recordScheduleAudit(tx, scope, 'deleted', await findRow(tx, scope, id));
      await tx.schedule.deleteMany({ where: { id } });
    });
  }

  async loadState<State>(scope: Scope, id: string, schema: z.ZodType<State>): Promise<State> {
    const { state } = await this.database.inTenant(scope.tenantId, (tx) => findRow(tx, scope, id));
    return parseStored(schema, state);
  }

  /** Commits a subscription's hits together with the state that keeps them from repeating. */
  observe<State>(
    scope: Scope,
    id: string,
    schema: z.ZodType<State>,
    compare: (state: State) => SubscriptionCheckResult<State>,
  ): Promise<JsonObject[]> {
    return this.database.inTenant(scope.tenantId, async (tx) => {
      const row = await findRow(tx, scope, id);
      const { state, hits } = compare(parseStored(schema, row.state));
      await tx.schedule.updateMany({ where: { id }, data: { state: JSON.stringify(state) } });
      await emitEvents(
        tx,
        hits.map((hit) => toScheduleEvent(row, 'subscription.hit', { kind: row.kind, ...hit })),
      );
      return hits;
    });
  }

  private change(
    scope: Scope,
    id: string,
    verb: ScheduleVerb,
    computeChanges: (row: Schedule, tx: Transaction) => Changes | Promise<Changes>,
  ): Promise<ScheduleInfo> {
    const { tenantId } = scope;
    return this.database.inTenant(tenantId, async (tx) => {
      const data = await computeChanges(await findRow(tx, scope, id), tx);
      const row = await tx.schedule.update({ where: { tenantId_id: { tenantId, id } }, data });
      await recordScheduleAudit(tx, scope, verb, row);
      return describeRow(tx, row);
    });
  }
}
