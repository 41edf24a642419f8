import { Body, Controller, Get, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { z } from 'zod';
import { Calls, type Origin } from '#execution/calls';
import {
  callEventSchema,
  callFilterSchema,
  callPageSchema,
  callRequestSchema,
  callSchema,
  isFinal,
  waitQuerySchema,
  type Call,
  type CallFilter,
  type Page,
  type Principal,
} from '#shared/contracts';
import { Lifecycle } from '#platform/process';
import { CarriesCalls } from '../http/bodies.js';
import { Caller, AGENTS_AND_ADMINS, CallOrigin, Endpoint, Id, TENANT_ROLES } from '../http/endpoint.js';
import { sendEvents, sendFile, whileConnected } from '../http/streams.js';
import { BYTES } from '../openapi/content.js';

@Controller('v1/calls')
export class CallsController {
  constructor(
    private readonly calls: Calls,
    private readonly lifecycle: Lifecycle,
  ) {}

  @Post()
  @CarriesCalls()
  @Endpoint({
    access: AGENTS_AND_ADMINS,
    summary: 'Call a tool',
    idempotent: true,
    reply: callSchema,
    accepted: callSchema,
    errors: ['tool_not_found', 'idempotency_conflict', 'secret_missing', 'rate_limited', 'tool_unavailable'],
  })
  async submit(
    @Caller() caller: Principal,
    @Body({ schema: callRequestSchema }) request: z.infer<typeof callRequestSchema>,
    @CallOrigin() origin: Origin,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Call> {
    const call = await this.calls.submit(caller, request, request.waitMs, origin);
    if (!isFinal(call.status)) reply.status(202).header('location', `/v1/calls/${call.id}`);
    return call;
  }

  @Get()
  @Endpoint({ access: TENANT_ROLES, summary: 'List calls, newest first', reply: callPageSchema })
  list(
    @Caller() caller: Principal,
    @Query({ schema: callFilterSchema }) filter: CallFilter,
  ): Promise<Page<Call>> {
    return this.calls.list(caller, filter);
  }

  @Get(':id')
  @Endpoint({
    access: TENANT_ROLES,
    summary: 'Read a call, waiting up to waitMs for it to end',
    reply: callSchema,
  })
  get(
    @Caller() caller: Principal,
    @Id() id: string,
    @Query({ schema: waitQuerySchema }) query: { waitMs: number },
  ): Promise<Call> {
    return this.calls.get(caller, id, query.waitMs);
  }

  @Post(':id/cancel')
  @Endpoint({ access: AGENTS_AND_ADMINS, summary: 'Cancel a call', reply: callSchema })
  cancel(@Caller() caller: Principal, @Id() id: string): Promise<Call> {
    return this.calls.cancel(caller, id);
  }

  @Get(':id/events')
  @Endpoint({
    access: TENANT_ROLES,
    summary: "Follow a call's status and output as server-sent events",
    produces: { 'text/event-stream': callEventSchema },
  })
  async events(@Caller() caller: Principal, @Id() id: string, @Res() reply: FastifyReply): Promise<void> {
    await sendEvents(
      reply,
      await this.calls.events(caller, id, whileConnected(reply, this.lifecycle.stopping)),
    );
  }

  @Get(':id/artifacts/:artifactId')
  @Endpoint({ access: TENANT_ROLES, summary: 'Download an artifact', produces: { '*/*': BYTES } })
  async artifact(
    @Caller() caller: Principal,
    @Id() id: string,
    @Id('artifactId') artifactId: string,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    await sendFile(reply, await this.calls.artifact(caller, id, artifactId));
  }
}
