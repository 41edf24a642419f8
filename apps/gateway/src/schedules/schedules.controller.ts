import { Body, Controller, Delete, Get, Post, Query } from '@nestjs/common';
import {
  createdScheduleSchema,
  newScheduleSchema,
  scheduleFilterSchema,
  schedulePageSchema,
  scheduleSchema,
  type CreatedSchedule,
  type NewSchedule,
  type Page,
  type Principal,
  type ScheduleFilter,
  type ScheduleInfo,
} from '#shared/contracts';
import { toKeyScope, ScheduleRequests, Schedules } from '#features/schedules';
import { ADMINS, Caller, AGENTS_AND_ADMINS, Endpoint, Id, TENANT_ROLES } from '../http/endpoint.js';

@Controller('v1/schedules')
export class SchedulesController {
  constructor(
    private readonly schedules: Schedules,
    private readonly requests: ScheduleRequests,
  ) {}

  // Agents schedule through the tools, where policy applies.
  @Post()
  @Endpoint({
    access: ADMINS,
    perUser: true,
    summary: "Create a reminder, or a task with this key's rights",
    reply: createdScheduleSchema,
    status: 201,
    errors: ['tool_not_found', 'conflict', 'too_many_unfinished', 'model_not_set'],
  })
  create(
    @Caller() caller: Principal,
    @Body({ schema: newScheduleSchema }) request: NewSchedule,
  ): Promise<CreatedSchedule> {
    return this.requests.create(caller, request);
  }

  @Get()
  @Endpoint({
    access: TENANT_ROLES,
    summary: "List reminders, tasks, subscriptions and skills' crons",
    reply: schedulePageSchema,
  })
  list(
    @Caller() caller: Principal,
    @Query({ schema: scheduleFilterSchema }) filter: ScheduleFilter,
  ): Promise<Page<ScheduleInfo>> {
    return this.schedules.list(toKeyScope(caller), filter);
  }

  @Get(':id')
  @Endpoint({ access: TENANT_ROLES, summary: 'Read a schedule', reply: scheduleSchema })
  get(@Caller() caller: Principal, @Id() id: string): Promise<ScheduleInfo> {
    return this.schedules.get(toKeyScope(caller), id);
  }

  @Post(':id/pause')
  @Endpoint({ access: AGENTS_AND_ADMINS, summary: 'Pause a schedule', reply: scheduleSchema })
  pause(@Caller() caller: Principal, @Id() id: string): Promise<ScheduleInfo> {
    return this.schedules.pause(toKeyScope(caller), id);
  }

  @Post(':id/resume')
  @Endpoint({ access: AGENTS_AND_ADMINS, summary: 'Resume a schedule', reply: scheduleSchema })
  resume(@Caller() caller: Principal, @Id() id: string): Promise<ScheduleInfo> {
    return this.schedules.resume(toKeyScope(caller), id);
  }

  @Delete(':id')
  @Endpoint({ access: AGENTS_AND_ADMINS, summary: 'Delete a schedule', status: 204 })
  remove(@Caller() caller: Principal, @Id() id: string): Promise<void> {
    return this.schedules.remove(toKeyScope(caller), id);
  }
}
