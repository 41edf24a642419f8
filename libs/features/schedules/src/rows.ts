import { z } from 'zod';
import {
  opaqueObject,
  parseStored,
  type EventType,
  type JsonObject,
  type ScheduleInfo,
} from '#shared/contracts';
import type { Schedule, Transaction } from '#platform/database';
import { emitEvent } from '#platform/events';
import { inWords, timingSchema, type Timing } from './timing.js';

/** The details of a task or a cron. */
export const taskDetailsSchema = z.looseObject({ tool: z.string(), args: opaqueObject });
export type TaskDetails = z.infer<typeof taskDetailsSchema>;

export const parseTiming = ({ timing }: Schedule): Timing => parseStored(timingSchema, timing);

export function toScheduleInfo(row: Schedule): ScheduleInfo {
  const { id, name, keyId, skill, lastCallId, lastError } = row;
  const timing = parseTiming(row);
  return {
    id,
    kind: row.kind as ScheduleInfo['kind'],
    name,
    status: row.status as ScheduleInfo['status'],
    when: inWords(timing),
    timeZone: timing.timeZone,
    details: parseStored(opaqueObject, row.details),
    keyId,
    user: row.user || null,
    skill,
    nextAt: (row.status === 'active' && row.dueAt?.toISOString()) || null,
    lastFiredAt: row.lastFiredAt?.toISOString() ?? null,
    lastCallId,
    lastError,
    createdAt: row.createdAt.toISOString(),
  };
}

/** An event for the key and user that a schedule belongs to. */
export function announce(tx: Transaction, row: Schedule, type: EventType, data: JsonObject): Promise<void> {
  const { tenantId, keyId, id, name, user } = row;
  return emitEvent(tx, {
    tenantId,
    keyId,
    user: user || null,
    type,
    data: { scheduleId: id, name, ...data },
  });
}

/** The lock lasts to the end of the transaction, so that name and count checks stay true. */
export async function lockSchedules(tx: Transaction, tenantId: string): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('schedules'), hashtext(${tenantId}))`;
}

/** How many of the tenant's count against `maxSchedules`. */
export const countSchedules = (tx: Transaction): Promise<number> =>
  tx.schedule.count({ where: { status: { not: 'done' } } });
