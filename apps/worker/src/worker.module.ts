import { Module } from '@nestjs/common';
import { InspectionModule, LearningModule } from '#features/authoring';
import { BuiltinsModule } from '#features/builtins';
import { ExecutionModule } from '#execution/calls';
import { ExpiryModule, RollupModule } from '#features/maintenance';
import { RuntimesModule } from '#execution/runtimes';
import { SchedulerModule } from '#features/schedules';
import { WebhookDeliveryModule } from '#features/webhooks';

@Module({
  imports: [
    BuiltinsModule,
    ExecutionModule,
    ExpiryModule,
    LearningModule,
    RollupModule,
    RuntimesModule,
    SchedulerModule,
    WebhookDeliveryModule,
    InspectionModule,
  ],
})
export class WorkerModule {}
