import { Controller, Delete, Get, Post, Query } from '@nestjs/common';
import {
  scheduleFilterSchema,
  schedulePageSchema,
  scheduleSchema,
  type Page,
  type Principal,
  type ScheduleFilter,
  type ScheduleInfo,
} from '#shared/contracts';
import { keyScope, Schedules } from '#features/schedules';
import { Caller, CALLERS, Endpoint, Id, MEMBERS } from '../http/endpoint.js';

@Controller('v1/schedules')
export class SchedulesController {
  constructor(private readonly schedules: Schedules) {}

  @Get()
  @Endpoint({
    access: MEMBERS,
    summary: "List reminders, tasks, subscriptions and skills' crons",
    reply: schedulePageSchema,
  })
  list(
    @Caller() caller: Principal,
    @Query({ schema: scheduleFilterSchema }) filter: ScheduleFilter,
  ): Promise<Page<ScheduleInfo>> {
    return this.schedules.list(keyScope(caller), filter);
  }

  @Get(':id')
  @Endpoint({ access: MEMBERS, summary: 'Read a schedule', reply: scheduleSchema })
  get(@Caller() caller: Principal, @Id() id: string): Promise<ScheduleInfo> {
    return this.schedules.get(keyScope(caller), id);
  }

  @Post(':id/pause')
  @Endpoint({ access: CALLERS, summary: 'Pause a schedule', reply: scheduleSchema })
  pause(@Caller() caller: Principal, @Id() id: string): Promise<ScheduleInfo> {
    return this.schedules.pause(keyScope(caller), id);
  }

  @Post(':id/resume')
  @Endpoint({ access: CALLERS, summary: 'Resume a schedule', reply: scheduleSchema })
  resume(@Caller() caller: Principal, @Id() id: string): Promise<ScheduleInfo> {
    return this.schedules.resume(keyScope(caller), id);
  }

  @Delete(':id')
  @Endpoint({ access: CALLERS, summary: 'Delete a schedule', status: 204 })
  remove(@Caller() caller: Principal, @Id() id: string): Promise<void> {
    return this.schedules.remove(keyScope(caller), id);
  }
}
