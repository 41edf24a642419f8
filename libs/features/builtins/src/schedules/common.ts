import { z } from 'zod';
import type { ToolResult } from '#execution/calls';
import type { Page, ScheduleInfo } from '#shared/contracts';
import { localTime } from '#features/schedules';
import { toListResult } from '../list-result.js';

export const phraseSchema = z.string().max(200);

export const timezoneSchema = phraseSchema
  .optional()
  .describe(
    "The IANA time zone that times are meant in, such as Europe/Madrid. Default: the server's setting.",
  );

export function formatSchedule({
  id,
  name,
  status,
  when,
  timeZone,
  nextAt,
  heldCallId,
  lastError,
}: ScheduleInfo): string {
  const next = nextAt ? `next at ${localTime(nextAt, timeZone)}` : status;
  const state = heldCallId ? `${next}, waiting for approval of the call ${heldCallId}` : next;
  return `"${name}": ${when}, ${state} (id ${id})${lastError ? ` Last error: ${lastError}` : ''}`;
}

export function toResult(verb: string, schedule: ScheduleInfo): ToolResult {
  return { output: `${verb} ${formatSchedule(schedule)}`, data: schedule };
}

export function listSchedules(tenantId: string, what: string, page: Page<ScheduleInfo>): Promise<ToolResult> {
  return toListResult(tenantId, what, page, (schedule) => `- ${formatSchedule(schedule)}`);
}
