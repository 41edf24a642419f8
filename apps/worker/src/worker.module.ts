import { Module } from '@nestjs/common';
import { WorkbenchModule } from '#authoring';
import { BuiltinsModule } from '#builtins';
import { ExecutionModule } from '#calls';
import { LearningModule } from '#learning';
import { ExpiryModule } from '#retention';
import { RuntimesModule } from '#runtimes';
import { SchedulerModule } from '#schedules';
import { RollupModule } from '#stats';
import { WebhookDeliveryModule } from '#webhooks';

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
    WorkbenchModule,
  ],
})
export class WorkerModule {}
