import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { RunningCall, Runtime, ToolResult } from '#execution/calls';
import { Config } from '#platform/config';
import { mapPaced } from '#platform/process';
import { readTiming, Schedules, toReminder } from '#features/schedules';
import { defineTool, failed, type BuiltinCall } from '../builtin.js';
import { formatSchedule, listSchedules, phraseSchema, toResult, timezoneSchema } from './common.js';

const createInput = z.object({
  text: z.string().min(1).max(4000).describe('What to be reminded of.'),
  due: phraseSchema
    .optional()
    .describe(
      'An ISO time or a phrase: "in 20 minutes", "friday at 9am". Without due or repeat it is only listed.',
    ),
  repeat: phraseSchema
    .optional()
    .describe('An interval ("2h"), a phrase ("every weekday at 9am") or a cron expression.'),
  timezone: timezoneSchema,
});

@Injectable()
export class CreateReminderTool implements Runtime {
  static readonly tool = defineTool({
    name: 'create_reminder',
    description: 'Sets a reminder. When it is due it arrives as a reminder.fired event.',
    tier: 'CONTROLLED',
    input: createInput,
  });

  constructor(
    private readonly config: Config,
    private readonly schedules: Schedules,
  ) {}

  async run(call: BuiltinCall<typeof createInput>): Promise<ToolResult> {
    const { text, due: at, repeat, timezone: timeZone = this.config.timeZone } = call.args;
    const scope = await this.schedules.resolveScope(call, 'reminder');
    const reminder = await this.schedules.create(
      scope,
      toReminder(text, await readTiming(scope.tenantId, { at, repeat, timeZone })),
    );
    return toResult('Set the reminder', reminder);
  }
}

@Injectable()
export class ListRemindersTool implements Runtime {
  static readonly tool = defineTool({
    name: 'list_reminders',
    description: 'Lists the reminders that are still to come.',
    tier: 'CONTROLLED',
    readOnly: true,
    input: z.object({}),
  });

  constructor(private readonly schedules: Schedules) {}

  async run(call: RunningCall): Promise<ToolResult> {
    return listSchedules(
      call.tenant.id,
      'reminders',
      await this.schedules.current(await this.schedules.resolveScope(call, 'reminder')),
    );
  }
}

const deleteInput = z.object({
  keyword: z.string().min(1).max(4000).describe("The reminder's id, or words that only its text has."),
});

@Injectable()
export class DeleteReminderTool implements Runtime {
  static readonly tool = defineTool({
    name: 'delete_reminder',
    description: 'Deletes one reminder.',
    tier: 'CONTROLLED',
    input: deleteInput,
  });

  constructor(private readonly schedules: Schedules) {}

  async run(call: BuiltinCall<typeof deleteInput>): Promise<ToolResult> {
    const scope = await this.schedules.resolveScope(call, 'reminder');
    const keyword = call.args.keyword.toLowerCase();
    const { items } = await this.schedules.current(scope);
    const isMatch = await mapPaced(
      call.tenant.id,
      items,
      ({ id, details }) => id === keyword || String(details.text).toLowerCase().includes(keyword),
    );
    const matches = items.filter((_, index) => isMatch[index]);
    const [reminder, another] = matches;
    if (!reminder) return failed('not_found', `No reminder matches "${call.args.keyword}".`);
    if (another) {
      const lines = await mapPaced(call.tenant.id, matches, formatSchedule);
      return failed('conflict', `Several reminders match. Give the id of one:\n${lines.join('\n')}`);
    }
    await this.schedules.remove(scope, reminder.id);
    return { output: `Deleted the reminder "${reminder.name}".`, data: reminder };
  }
}
