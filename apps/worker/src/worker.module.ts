import { Module } from '@nestjs/common';
import { WorkbenchModule } from '#authoring';
import { BuiltinsModule } from '#builtins';
import { ExecutionModule } from '#calls';
import { RuntimesModule } from '#runtimes';

@Module({ imports: [ExecutionModule, RuntimesModule, WorkbenchModule, BuiltinsModule] })
export class WorkerModule {}
