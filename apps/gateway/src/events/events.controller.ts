import { Controller, Get, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import {
  eventCursorSchema,
  eventFilterSchema,
  eventSchema,
  pageSchema,
  type EventFilter,
  type Principal,
  type TenantEvent,
} from '#contracts';
import { Outbox } from '#events';
import { Keys } from '#identity';
import { Lifecycle } from '#telemetry';
import { Caller, Endpoint, MEMBERS } from '../http/endpoint.js';
import { sendEvents, whileConnected, type ServerEvent } from '../http/streams.js';

const KEY_CHECK_MS = 1000;

@Controller('v1/events')
export class EventsController {
  constructor(
    private readonly outbox: Outbox,
    private readonly keys: Keys,
    private readonly lifecycle: Lifecycle,
  ) {}

  @Get()
  @Endpoint({
    access: MEMBERS,
    summary: 'Read events, oldest first; with "Accept: text/event-stream", follow them',
    reply: pageSchema(eventSchema),
  })
  async read(
    @Caller() caller: Principal,
    @Query({ schema: eventFilterSchema }) filter: EventFilter,
    @Req() { headers }: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    if (!headers.accept?.includes('text/event-stream')) {
      await reply.send(await this.outbox.read(caller, filter));
      return;
    }
    const cursor =
      eventCursorSchema.safeParse(headers['last-event-id']).data ??
      filter.cursor ??
      (await this.outbox.now());
    const signal = whileConnected(reply, this.lifecycle.stopping);
    await sendEvents(reply, this.framed(caller, this.outbox.follow(caller, { ...filter, cursor }, signal)));
  }

  /** A stream may outlast its key, so the key is looked at again before events are sent on. */
  private async *framed(
    { tenantId, keyId }: Principal,
    events: AsyncIterable<TenantEvent>,
  ): AsyncGenerator<ServerEvent> {
    let checkedAt = 0;
    for await (const data of events) {
      if (Date.now() - checkedAt > KEY_CHECK_MS) {
        if (!(await this.keys.current(tenantId, keyId))) return;
        checkedAt = Date.now();
      }
      yield { event: data.type, id: data.id, data };
    }
  }
}
