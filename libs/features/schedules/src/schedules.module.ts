import { Module } from '@nestjs/common';
import { CallsModule } from '#execution/calls';
import { CatalogModule } from '#execution/catalog';
import { IdentityModule } from '#security/identity';
import { Scheduler } from './scheduler.js';
import { Schedules } from './schedules.js';
import { SkillCrons } from './skill-crons.js';

/** Keeping schedules: for any process. */
@Module({ imports: [IdentityModule], providers: [Schedules], exports: [Schedules] })
export class SchedulesModule {}

/** The scheduler, for workers. */
@Module({ imports: [CallsModule, CatalogModule, IdentityModule], providers: [Scheduler, SkillCrons] })
export class SchedulerModule {}
