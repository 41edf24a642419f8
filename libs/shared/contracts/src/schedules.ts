import { z } from 'zod';
import {
  idSchema,
  jsonObjectSchema,
  labelSchema,
  pageQuerySchema,
  pageSchema,
  timeSchema,
} from './common.js';

export const scheduleKindSchema = z.enum(['reminder', 'task', 'feed', 'price', 'cron']);
export type ScheduleKind = z.infer<typeof scheduleKindSchema>;

export const scheduleStatusSchema = z
  .enum(['active', 'paused', 'done', 'stopped'])
  .describe('`done` has fired for the last time; `stopped` cannot fire, and `lastError` says why.');

export const scheduleSchema = z.object({
  id: idSchema,
  kind: scheduleKindSchema,
  name: z.string(),
  status: scheduleStatusSchema,
  when: z.string().describe('Its timing, in words.'),
  timeZone: z.string(),
  details: jsonObjectSchema.describe(
    "A reminder's `text`, a task's `tool` and `args`, or what a subscription watches.",
  ),
  keyId: idSchema.describe('The key whose rights it has.'),
  user: z.string().nullable(),
  skill: z.string().nullable().describe('The skill whose manifest declares it.'),
  nextAt: timeSchema.nullable(),
  lastFiredAt: timeSchema.nullable(),
  lastCallId: idSchema.nullable(),
  lastError: z.string().nullable(),
  createdAt: timeSchema,
});
export type ScheduleInfo = z.infer<typeof scheduleSchema>;
export const schedulePageSchema = pageSchema(scheduleSchema);

export const scheduleFilterSchema = pageQuerySchema.extend({
  cursor: idSchema.optional(),
  kind: scheduleKindSchema.optional(),
  status: scheduleStatusSchema.optional(),
  user: labelSchema.optional(),
});
export type ScheduleFilter = z.infer<typeof scheduleFilterSchema>;
