import { z } from 'zod';
import {
  opaqueObject,
  parseStored,
  type EventType,
  type JsonObject,
  type ScheduleInfo,
} from '#shared/contracts';
import { lockForTenant, type ApiKey, type Prisma, type Schedule, type Transaction } from '#platform/database';
import { findKeyEndTime, whereKeyWorks } from '#security/identity';
import { emitEvent, type NewEvent } from '#platform/events';
import { describeTiming, timingSchema, type Timing } from './timing.js';

/** The details of a task or a cron. */
export const taskDetailsSchema = z.looseObject({ tool: z.string(), args: opaqueObject });
export type TaskDetails = z.infer<typeof taskDetailsSchema>;

export const parseTiming = ({ timing }: Schedule): Timing => parseStored(timingSchema, timing);

export const KEY_GONE = 'The key that made it was revoked or has expired.';
const LIVE = ['active', 'paused'];

/** The scheduler stops a row only when it comes due, but the schedule has stopped from the moment that its key ended. */
export function applyKeyEnd({ key, ...row }: Schedule & { key: ApiKey }): Schedule {
  return LIVE.includes(row.status) && findKeyEndTime(key)
    ? { ...row, status: 'stopped', lastError: KEY_GONE }
    : row;
}

/** The filter for a status as `applyKeyEnd` gives it. */
export function whereStatus(status: ScheduleInfo['status']): Prisma.ScheduleWhereInput {
  if (LIVE.includes(status)) return { status, key: whereKeyWorks() };
  return status === 'done'
    ? { status }
    : { OR: [{ status }, { status: { in: LIVE }, NOT: { key: whereKeyWorks() } }] };
}

/** Gives the held call for each row's last call: that call, or a step of it if it is a run. */
export async function findHeldCalls(tx: Transaction, rows: Schedule[]): Promise<Map<string | null, string>> {
  const ids = rows.flatMap(({ awaitsCall, lastCallId }) => (awaitsCall && lastCallId) || []);
  if (ids.length === 0) return new Map();
  const held = await tx.call.findMany({
    where: {
      status: 'awaiting_approval',
      finishedAt: null,
      OR: [{ id: { in: ids } }, { parentId: { in: ids } }],
    },
    select: { id: true, parentId: true },
  });
  return new Map(held.map(({ id, parentId }) => [parentId ?? id, id]));
}

export function toScheduleInfo(row: Schedule, heldCalls?: Map<string | null, string>): ScheduleInfo {
  const { id, name, keyId, lastCallId, lastError } = row;
  const timing = parseTiming(row);
  return {
    id,
    kind: row.kind as ScheduleInfo['kind'],
    name,
    status: row.status as ScheduleInfo['status'],
    when: describeTiming(timing),
    timeZone: timing.timeZone,
    details: parseStored(opaqueObject, row.details),
    keyId,
    user: row.user || null,
    skill: row.skill ?? row.sharedSkill,
    nextAt: (row.status === 'active' && row.dueAt?.toISOString()) || null,
    lastFiredAt: row.lastFiredAt?.toISOString() ?? null,
    lastCallId,
    heldCallId: heldCalls?.get(lastCallId) ?? null,
    lastError,
    createdAt: row.createdAt.toISOString(),
  };
}

/** An event for the key and user that a schedule belongs to. */
export function toScheduleEvent(row: Schedule, type: EventType, data: JsonObject): NewEvent {
  const { tenantId, keyId, id, name, user } = row;
  return { tenantId, keyId, user: user || null, type, data: { scheduleId: id, name, ...data } };
}

export function emitScheduleEvent(
  tx: Transaction,
  row: Schedule,
  type: EventType,
  data: JsonObject,
): Promise<void> {
  return emitEvent(tx, toScheduleEvent(row, type, data));
}

/** The lock lasts to the end of the transaction, so that name and count checks stay true. */
export async function lockSchedules(tx: Transaction, tenantId: string): Promise<void> {
  await lockForTenant(tx, 'schedules', tenantId);
}

/** How many of the tenant's schedules count against `maxSchedules`. */
export const countSchedules = (tx: Transaction): Promise<number> =>
  tx.schedule.count({ where: { status: { not: 'done' } } });
