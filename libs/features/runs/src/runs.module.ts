import { Module } from '@nestjs/common';
import { CallsModule } from '#execution/calls';
import { IdentityModule } from '#security/identity';
import { ModelsModule } from '#execution/models';
import { AgentLoop } from './agent-planner.js';
import { Agents } from './agents.js';
import { RunEngine } from './engine.js';
import { Runs } from './runs.js';
import { SequenceRuntime } from './sequence.runtime.js';

@Module({
  imports: [CallsModule, IdentityModule, ModelsModule],
  providers: [AgentLoop, Agents, RunEngine, Runs, SequenceRuntime],
  exports: [AgentLoop, Agents, RunEngine, Runs],
})
export class RunsModule {}
