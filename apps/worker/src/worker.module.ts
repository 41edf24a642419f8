import { Module } from '@nestjs/common';
import { WorkbenchModule } from '#authoring';
import { BuiltinsModule } from '#builtins';
import { ExecutionModule } from '#calls';
import { RuntimesModule } from '#runtimes';
import { WebhookDeliveryModule } from '#webhooks';

@Module({
  imports: [BuiltinsModule, ExecutionModule, RuntimesModule, WebhookDeliveryModule, WorkbenchModule],
})
export class WorkerModule {}
