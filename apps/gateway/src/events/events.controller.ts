import { Controller, Get, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import {
  checkEventTypes,
  eventCursorSchema,
  eventFilterSchema,
  eventPageSchema,
  streamedEventSchema,
  type EventFilter,
  type Principal,
  type TenantEvent,
} from '#shared/contracts';
import { EventFeed, Outbox } from '#platform/events';
import { LongLivedRequests } from '#security/identity';
import { Lifecycle } from '#platform/process';
import { Caller, Endpoint, TENANT_ROLES } from '../http/endpoint.js';
import { sendEvents, whileConnected, type ServerEvent } from '../http/streams.js';

async function* toFrames(events: AsyncIterable<TenantEvent>): AsyncGenerator<ServerEvent> {
  for await (const data of events) yield { event: data.type, id: data.id, data };
}

@Controller('v1/events')
export class EventsController {
  constructor(
    private readonly outbox: Outbox,
    private readonly feed: EventFeed,
    private readonly longLivedRequests: LongLivedRequests,
    private readonly lifecycle: Lifecycle,
  ) {}

  @Get()
  @Endpoint({
    access: TENANT_ROLES,
    summary: 'Read events, oldest first; with "Accept: text/event-stream", follow them',
    reply: eventPageSchema,
    produces: { 'text/event-stream': streamedEventSchema },
    errors: ['tenant_busy'],
  })
  async read(
    @Caller() caller: Principal,
    @Query({ schema: eventFilterSchema }) filter: EventFilter,
    @Req() { headers }: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const warnings = checkEventTypes('type', filter.type ? [filter.type] : []);
    if (!headers.accept?.includes('text/event-stream')) {
      await reply.send({
        ...(await this.outbox.read(caller, filter)),
        ...(warnings.length > 0 && { warnings }),
      });
      return;
    }
    const cursor = eventCursorSchema.safeParse(headers['last-event-id']).data ?? filter.cursor;
    this.longLivedRequests.assertRoom(caller.tenantId);
    const cutOff = new AbortController();
    const openRequest = this.longLivedRequests.open(caller, () => cutOff.abort());
    const signal = AbortSignal.any([whileConnected(reply, this.lifecycle.stopping), cutOff.signal]);
    try {
      await sendEvents(
        reply,
        toFrames(await this.feed.follow(caller, { ...filter, cursor }, signal)),
        warnings,
      );
    } finally {
      openRequest.close();
    }
  }
}
