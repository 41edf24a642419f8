import { Injectable } from '@nestjs/common';
import { ToolDirectory } from '#execution/calls';
import { checkArguments } from '#execution/catalog';
import { Models, NO_MODEL } from '#execution/models';
import { Config } from '#platform/config';
import { assertMayCallOrSchedule, resolveEndUser } from '#security/identity';
import {
  invalid,
  Problem,
  RUN_TOOL,
  toStorableText,
  type CreatedSchedule,
  type FieldIssue,
  type JsonObject,
  type NewSchedule,
  type Principal,
} from '#shared/contracts';
import { readTiming } from './phrases.js';
import type { TaskDetails } from './rows.js';
import { toKeyScope, Schedules, type ScheduleFields } from './schedules.js';
import type { Timing } from './timing.js';

interface ScheduledWork {
  tool?: string;
  args?: JsonObject;
  instruction?: string;
}

export function toReminder(text: string, timing: Timing): ScheduleFields {
  return {
    kind: 'reminder',
    name: toStorableText(text.replace(/\s+/g, ' ').slice(0, 200)),
    timing,
    details: { text },
  };
}

const badSchedule = (issues: FieldIssue[]): Problem => invalid('invalid_request', 'Bad schedule', issues);

/** Restates a tool's refusal of its arguments as a refusal of a request's field. */
function rethrowForField(field: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof Problem) || error.code !== 'invalid_arguments') throw error;
    const issues = error.extra.issues as FieldIssue[] | undefined;
    throw badSchedule(
      issues?.map(({ path, message }) => ({ path: path ? `args.${path}` : 'args', message })) ?? [
        { path: field, message: error.message.replace(/\.$/, '') },
      ],
    );
  };
}

/** Checks what a caller wants scheduled. A task that could never run is refused while the caller can be told. */
@Injectable()
export class ScheduleRequests {
  constructor(
    private readonly config: Config,
    private readonly models: Models,
    private readonly schedules: Schedules,
    private readonly toolDirectory: ToolDirectory,
  ) {}

  async create(principal: Principal, request: NewSchedule): Promise<CreatedSchedule> {
    assertMayCallOrSchedule(principal);
    const user = resolveEndUser(principal, request.user) ?? '';
    const scope = toKeyScope(principal);
    const own = { ...scope, user, sees: { ...scope.sees, user, kind: request.kind } };
    const timing = await this.checkTiming(principal.tenantId, request);
    if (request.kind === 'reminder') return this.schedules.create(own, toReminder(request.text, timing));
    const details = await this.checkWork(principal, request).catch(rethrowForField('tool'));
    const task = await this.schedules.create(own, { kind: 'task', name: request.name, timing, details });
    const warning = checkUnusedArgs(request);
    return warning ? { ...task, warnings: [warning] } : task;
  }

  /** What a task calls. For a task that is being changed, `before` fills in what is left out. */
  async checkWork(principal: Principal, work: ScheduledWork, before?: TaskDetails): Promise<TaskDetails> {
    const { tenantId } = principal;
    const { instruction } = work;
    if (instruction && work.tool)
      throw new Problem('invalid_arguments', 'Give tool or instruction, not both.');
    const name = instruction ? RUN_TOOL : (work.tool ?? before?.tool);
    if (!name) throw new Problem('invalid_arguments', 'tool or instruction: is required for this action.');
    const tool = await this.toolDirectory.resolve(principal, name);
    if (!(await this.toolDirectory.tools(principal)).some(({ name }) => name === tool.name))
      throw new Problem('tool_not_allowed', `This key may not call ${tool.name}, so it cannot schedule it.`);
    if (tool.needsModel && !(await this.models.forTenant(tenantId)))
      throw new Problem('model_not_set', NO_MODEL);
    const args = instruction
      ? { prompt: instruction }
      : (work.args ?? (tool.name === before?.tool ? before.args : {}));
    await checkArguments(tenantId, tool, args);
    return { tool: tool.name, args };
  }

  /** Adds a field at a time, so that a refusal names the field at fault. */
  private async checkTiming(
    tenantId: string,
    { kind, at, repeat, timeZone = this.config.timeZone }: NewSchedule,
  ): Promise<Timing> {
    if (kind === 'task' && !at?.trim() && !repeat?.trim())
      throw badSchedule([{ path: 'at', message: 'is required for a task that does not repeat' }]);
    await readTiming(tenantId, { timeZone }).catch(rethrowForField('timeZone'));
    await readTiming(tenantId, { repeat, timeZone }).catch(rethrowForField('repeat'));
    return readTiming(tenantId, { at, repeat, timeZone }).catch(rethrowForField('at'));
  }
}

function checkUnusedArgs({ instruction, args = {} }: ScheduledWork): string | undefined {
  if (!instruction || Object.keys(args).length === 0) return undefined;
  return 'args: is for a tool, so it has no effect beside instruction.';
}
