import { Module } from '@nestjs/common';
import { CallsModule } from '#calls';
import { EgressModule } from '#egress';
import { HttpRuntime } from './http/http.runtime.js';

@Module({ imports: [CallsModule, EgressModule], providers: [HttpRuntime] })
export class RuntimesModule {}
