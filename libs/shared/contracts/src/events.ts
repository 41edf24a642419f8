import { z } from 'zod';
import { jsonObjectSchema, labelSchema, pageQuerySchema, timeSchema } from './common.js';
import { unknownNameWarning, warningsSchema } from './warnings.js';

export const EVENT_TYPES = [
  'approval.decided',
  'approval.requested',
  'audit.checkpoint',
  'call.finished',
  'draft.created',
  'reminder.fired',
  'schedule.delayed',
  'schedule.stopped',
  'skill.withdrawn',
  'submission.decided',
  'subscription.failed',
  'subscription.hit',
  'task.finished',
] as const;
export type EventType = (typeof EVENT_TYPES)[number];

/** Warnings for the types in the setting `where` that no event has. */
export function checkEventTypes(
  where: string,
  types: string[],
  known: readonly string[] = EVENT_TYPES,
): string[] {
  return types
    .filter((type) => !known.includes(type))
    .map((type) => unknownNameWarning(where, type, 'event type', known));
}

export const eventSchema = z.object({
  id: z.string().describe('Also a cursor: pass it back to read on from here.'),
  type: z.string(),
  at: timeSchema,
  user: z.string().nullable(),
  data: jsonObjectSchema,
});
export type TenantEvent = z.infer<typeof eventSchema>;
export const eventPageSchema = z.object({
  items: z.array(eventSchema),
  nextCursor: z.string().nullable(),
  warnings: warningsSchema.optional(),
});

export const streamedEventSchema = z.object({
  event: z.string(),
  id: z.string().optional(),
  data: eventSchema,
});

export const eventCursorSchema = z.string().regex(/^\d{1,18}-\d{1,18}$/, 'is not the id of an event');

export const eventFilterSchema = pageQuerySchema.extend({
  cursor: eventCursorSchema.optional(),
  type: labelSchema.optional(),
});
export type EventFilter = z.infer<typeof eventFilterSchema>;
