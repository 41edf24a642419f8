import { Controller, Get, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Activity, activityCsv } from '#execution/calls';
import {
  activityFilterSchema,
  activityItemSchema,
  activityPageSchema,
  activitySearchQuerySchema,
  type ActivityFilter,
  type ActivityItem,
  type ActivitySearch,
  type Page,
  type Principal,
} from '#shared/contracts';
import { Caller, Endpoint, Id, TENANT_ROLES } from '../http/endpoint.js';
import { sendFile } from '../http/streams.js';
import { TEXT } from '../openapi/content.js';

@Controller('v1/activity')
export class ActivityController {
  constructor(private readonly activity: Activity) {}

  @Get()
  @Endpoint({
    access: TENANT_ROLES,
    summary: 'List calls and refusals, newest first',
    reply: activityPageSchema,
  })
  list(
    @Caller() caller: Principal,
    @Query({ schema: activityFilterSchema }) filter: ActivityFilter,
  ): Promise<Page<ActivityItem>> {
    return this.activity.list(caller, filter);
  }

  @Get('export.csv')
  @Endpoint({
    access: TENANT_ROLES,
    summary: 'Download the matching calls and refusals for a spreadsheet, newest first',
    produces: { 'text/csv': TEXT },
  })
  async exportCsv(
    @Caller() caller: Principal,
    @Query({ schema: activitySearchQuerySchema }) search: ActivitySearch,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const bytes = activityCsv(caller.tenantId, this.activity.pages(caller, search));
    await sendFile(reply, { name: 'calls.csv', contentType: 'text/csv; charset=utf-8', bytes });
  }

  @Get(':id')
  @Endpoint({ access: TENANT_ROLES, summary: 'Read a call or a refusal', reply: activityItemSchema })
  get(@Caller() caller: Principal, @Id() id: string): Promise<ActivityItem> {
    return this.activity.get(caller, id);
  }
}
