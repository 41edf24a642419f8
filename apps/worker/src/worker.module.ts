import { Module } from '@nestjs/common';
import { BuiltinsModule } from '#builtins';
import { ExecutionModule } from '#calls';
import { RuntimesModule } from '#runtimes';

@Module({ imports: [ExecutionModule, RuntimesModule, BuiltinsModule] })
export class WorkerModule {}
