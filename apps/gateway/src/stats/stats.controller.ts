import { Controller, Get, Query } from '@nestjs/common';
import {
  limitUsePageSchema,
  queueDepthPageSchema,
  statsQuerySchema,
  statsSchema,
  type LimitUse,
  type Page,
  type Principal,
  type QueueDepth,
  type Stats,
  type StatsQuery,
} from '#shared/contracts';
import { CallStats, LoadStats } from '#features/maintenance';
import { Caller, Endpoint, ALL_BUT_AGENTS, REVIEWERS } from '../http/endpoint.js';

@Controller('v1/stats')
export class StatsController {
  constructor(
    private readonly stats: CallStats,
    private readonly load: LoadStats,
  ) {}

  @Get('calls')
  @Endpoint({
    access: REVIEWERS,
    summary: 'Count calls, errors, refusals and latency over time',
    reply: statsSchema,
  })
  calls(
    @Caller() { tenantId }: Principal,
    @Query({ schema: statsQuerySchema }) query: StatsQuery,
  ): Promise<Stats> {
    return this.stats.read(tenantId, query);
  }

  @Get('queues')
  @Endpoint({
    access: ALL_BUT_AGENTS,
    summary: "Count unfinished calls by tier; for the operator, every tenant's",
    reply: queueDepthPageSchema,
  })
  async queues(@Caller() { tenantId }: Principal): Promise<Page<QueueDepth>> {
    return { items: await this.load.queues(tenantId), nextCursor: null };
  }

  @Get('limits')
  @Endpoint({
    access: REVIEWERS,
    summary: 'List the limits in use, fullest first',
    reply: limitUsePageSchema,
  })
  async limits(@Caller() { tenantId }: Principal): Promise<Page<LimitUse>> {
    return { items: await this.load.limits(tenantId), nextCursor: null };
  }
}
