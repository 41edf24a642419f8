import { Body, Controller, Get, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Calls, type Origin } from '#execution/calls';
import {
  callEventSchema,
  callFilterSchema,
  callPageSchema,
  callSchema,
  isFinal,
  RUN_TOOL,
  runRequestSchema,
  runSchema,
  waitQuerySchema,
  type Call,
  type CallFilter,
  type Page,
  type Principal,
  type Run,
  type RunRequest,
} from '#shared/contracts';
import { Runs } from '#features/runs';
import { Lifecycle } from '#platform/process';
import { Caller, AGENTS_AND_ADMINS, CallOrigin, Endpoint, Id, TENANT_ROLES } from '../http/endpoint.js';
import { sendEvents, whileConnected } from '../http/streams.js';

@Controller('v1')
export class RunsController {
  constructor(
    private readonly runs: Runs,
    private readonly calls: Calls,
    private readonly lifecycle: Lifecycle,
  ) {}

  @Post('runs')
  @Endpoint({
    access: AGENTS_AND_ADMINS,
    summary: 'Start an agent run: 200 when it has ended, 202 when not',
    idempotent: true,
    reply: runSchema,
    accepted: runSchema,
    errors: ['idempotency_conflict', 'rate_limited', 'model_not_set'],
  })
  async start(
    @Caller() caller: Principal,
    @Body({ schema: runRequestSchema }) request: RunRequest,
    @CallOrigin() origin: Origin,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Run> {
    const run = await this.runs.start(caller, request, origin);
    if (!isFinal(run.status)) reply.status(202);
    return run;
  }

  @Get('runs')
  @Endpoint({ access: TENANT_ROLES, summary: 'List runs, newest first', reply: callPageSchema })
  list(
    @Caller() caller: Principal,
    @Query({ schema: callFilterSchema.omit({ tool: true }) }) filter: CallFilter,
  ): Promise<Page<Call>> {
    return this.calls.list(caller, { ...filter, tool: RUN_TOOL });
  }

  @Get('runs/:id')
  @Endpoint({ access: TENANT_ROLES, summary: 'Read a run with its steps', reply: runSchema })
  get(
    @Caller() caller: Principal,
    @Id() id: string,
    @Query({ schema: waitQuerySchema }) { waitMs }: { waitMs: number },
  ): Promise<Run> {
    return this.runs.get(caller, id, waitMs);
  }

  @Get('runs/:id/events')
  @Endpoint({
    access: TENANT_ROLES,
    summary: "Follow a run's progress as server-sent events",
    produces: { 'text/event-stream': callEventSchema },
  })
  async events(@Caller() caller: Principal, @Id() id: string, @Res() reply: FastifyReply): Promise<void> {
    await sendEvents(
      reply,
      await this.calls.events(caller, id, whileConnected(reply, this.lifecycle.stopping)),
    );
  }

  @Post('runs/:id/cancel')
  @Endpoint({
    access: AGENTS_AND_ADMINS,
    summary: 'Cancel a run and the calls it is waiting for',
    reply: callSchema,
  })
  cancel(@Caller() caller: Principal, @Id() id: string): Promise<Call> {
    return this.calls.cancel(caller, id);
  }
}
