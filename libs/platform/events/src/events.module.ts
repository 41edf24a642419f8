import { Module } from '@nestjs/common';
import { EventFeed } from './event-feed.js';
import { Outbox } from './outbox.js';

@Module({ providers: [EventFeed, Outbox], exports: [EventFeed, Outbox] })
export class EventsModule {}
