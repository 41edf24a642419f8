import { z } from 'zod';
import {
  idSchema,
  jsonObjectSchema,
  labelSchema,
  pageQuerySchema,
  pageSchema,
  timeSchema,
} from './common.js';
import { warningsSchema } from './warnings.js';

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
  heldCallId: idSchema
    .nullable()
    .describe('A call that waits for approval, and that the schedule waits for.'),
  lastError: z.string().nullable(),
  createdAt: timeSchema,
});
export type ScheduleInfo = z.infer<typeof scheduleSchema>;
export const createdScheduleSchema = scheduleSchema.extend({ warnings: warningsSchema.optional() });
export type CreatedSchedule = z.infer<typeof createdScheduleSchema>;
export const schedulePageSchema = pageSchema(scheduleSchema);

export const describeScheduleState = ({
  status,
  heldCallId,
}: ScheduleInfo): ScheduleInfo['status'] | 'waiting' =>
  heldCallId && (status === 'active' || status === 'done') ? 'waiting' : status;

const phraseSchema = z.string().max(200);

const sharedFields = {
  at: phraseSchema
    .optional()
    .describe('When it first fires: an ISO time, or a phrase such as "friday at 9am".'),
  repeat: phraseSchema
    .optional()
    .describe('An interval ("2h"), a phrase ("every weekday at 9am") or a cron expression.'),
  timeZone: phraseSchema.optional().describe("An IANA name. Default: the server's setting."),
  user: labelSchema.optional().describe('The end user that it is for.'),
};

export const newScheduleSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('reminder'), text: z.string().min(1).max(4000), ...sharedFields }),
  z.strictObject({
    kind: z.literal('task'),
    name: labelSchema,
    tool: labelSchema.optional().describe('The tool to call each time.'),
    args: jsonObjectSchema.optional(),
    instruction: z.string().max(20_000).optional().describe('Instead of `tool`: what an agent should do.'),
    ...sharedFields,
  }),
]);
export type NewSchedule = z.infer<typeof newScheduleSchema>;

export const scheduleFilterSchema = pageQuerySchema.extend({
  cursor: idSchema.optional(),
  kind: scheduleKindSchema.optional(),
  status: scheduleStatusSchema.optional(),
  user: labelSchema.optional(),
});
export type ScheduleFilter = z.infer<typeof scheduleFilterSchema>;
