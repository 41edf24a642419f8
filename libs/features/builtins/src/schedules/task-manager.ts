import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { Config } from '#platform/config';
import { jsonObjectSchema, Problem, type ScheduleInfo } from '#shared/contracts';
import { coversRights, Keys } from '#security/identity';
import { RunEngine } from '#features/runs';
import {
  readTiming,
  ScheduleRequests,
  Schedules,
  type TaskDetails,
  type UserScope,
} from '#features/schedules';
import { requireLabel, requireArgument } from '../arguments.js';
import { defineTool, type BuiltinCall } from '../builtin.js';
import { listSchedules, phraseSchema, toResult, timezoneSchema } from './common.js';

const input = z.object({
  action: z
    .enum(['create', 'list', 'update', 'delete', 'delete_all', 'pause', 'resume', 'trigger'])
    .describe('trigger runs the task now.'),
  name: phraseSchema.optional().describe("The task's name, or its id."),
  tool: phraseSchema.optional().describe('The tool to call each time.'),
  args: jsonObjectSchema.optional().describe("That tool's arguments."),
  instruction: z
    .string()
    .max(20_000)
    .optional()
    .describe('Instead of tool: what an agent should do each time. Needs a model.'),
  interval: phraseSchema
    .optional()
    .describe(
      'An interval of a minute or more ("2h"), a phrase ("every weekday at 9am") or a cron expression.',
    ),
  at_time: phraseSchema
    .optional()
    .describe('When it first runs, as an ISO time or a phrase. Without interval it runs once.'),
  timezone: timezoneSchema,
  new_name: phraseSchema.optional().describe('For update.'),
});
type TaskCall = BuiltinCall<typeof input>;

const TASK_ARGUMENTS = ['name', 'tool', 'args', 'instruction', 'interval', 'at_time', 'timezone'] as const;
const USED_ARGUMENTS = {
  create: TASK_ARGUMENTS,
  update: [...TASK_ARGUMENTS, 'new_name'],
  list: [],
  delete_all: [],
  delete: ['name'],
  pause: ['name'],
  resume: ['name'],
  trigger: ['name'],
} as const;

@Injectable()
export class TaskManagerTool implements Runtime {
  static readonly tool = defineTool({
    name: 'task_manager',
    description:
      "Schedules calls of a tool, once or repeatedly, with this key's rights. Each result arrives as a task.finished event.",
    tier: 'CONTROLLED',
    timeoutMs: 15_000,
    input,
    usedArguments: ({ action, instruction }) =>
      USED_ARGUMENTS[action].filter((name) => name !== 'args' || !instruction),
  });

  constructor(
    private readonly config: Config,
    private readonly schedules: Schedules,
    private readonly requests: ScheduleRequests,
    private readonly keys: Keys,
    private readonly engine: RunEngine,
  ) {}

  async run(call: TaskCall): Promise<ToolResult> {
    const { action, name } = call.args;
    const scope = await this.schedules.resolveScope(call, 'task');
    if (action === 'create') return toResult('Created the task', await this.create(call, scope));
    if (action === 'list') return listSchedules(scope.tenantId, 'tasks', await this.schedules.current(scope));
    if (action === 'delete_all') {
      if (name)
        throw new Problem(
          'invalid_arguments',
          'name: is not for delete_all, which deletes every task. To delete one, use delete.',
        );
      const tasks = await this.schedules.listNames(scope);
      for (const { id } of tasks) await this.schedules.remove(scope, id);
      return { output: `Tasks deleted: ${tasks.length}.`, data: { deleted: tasks.length } };
    }
    const task = await this.schedules.getByName(scope, requireLabel('name', name));
    switch (action) {
      case 'update':
        return toResult('Updated', await this.update(call, scope, task));
      case 'pause':
        return toResult('Paused', await this.schedules.pause(scope, task.id));
      case 'resume':
      case 'trigger':
        await this.assertMayStart(call, task);
        return toResult(
          action === 'resume' ? 'Resumed' : 'Triggered',
          await this.schedules[action](scope, task.id),
        );
      case 'delete':
        await this.schedules.remove(scope, task.id);
        return { output: `Deleted the task "${task.name}".`, data: task };
    }
  }

  private async create(call: TaskCall, scope: UserScope): Promise<ScheduleInfo> {
    const { name, interval: repeat, at_time: at, timezone: timeZone = this.config.timeZone } = call.args;
    requireArgument('interval or at_time', repeat?.trim() || at?.trim());
    return this.schedules.create(scope, {
      kind: 'task',
      name: requireLabel('name', name),
      timing: await readTiming(scope.tenantId, { at, repeat, timeZone }),
      details: await this.buildDetails(call),
    });
  }

  private async update(call: TaskCall, scope: UserScope, task: ScheduleInfo): Promise<ScheduleInfo> {
    const { new_name: name, interval: repeat, at_time: at, timezone } = call.args;
    // A new time alone would silently turn a repeating task into a one-off task.
    if ((at || timezone) && task.when !== 'once') requireArgument('interval', repeat);
    if (timezone) requireArgument('interval or at_time', repeat || at);
    return this.schedules.update(scope, task.id, {
      name: name && requireLabel('new_name', name),
      timing:
        repeat || at
          ? await readTiming(scope.tenantId, { at, repeat, timeZone: timezone ?? task.timeZone })
          : undefined,
      details: await this.buildDetails(call, task.details as TaskDetails),
    });
  }

  private async buildDetails(call: TaskCall, before?: TaskDetails): Promise<TaskDetails> {
    return this.requests.checkWork(await this.engine.loadPrincipal(call), call.args, before);
  }

  private async assertMayStart(call: TaskCall, { keyId, name }: ScheduleInfo): Promise<void> {
    const maker = await this.keys.findCurrent(call.tenant.id, keyId);
    if (maker && !coversRights(await this.engine.loadPrincipal(call), maker))
      throw new Problem(
        'forbidden',
        `"${name}" has rights that this key lacks. Update it to run it with this key's.`,
      );
  }
}
