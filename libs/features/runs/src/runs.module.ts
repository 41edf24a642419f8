import { Module } from '@nestjs/common';
import { CallsModule } from '#execution/calls';
import { IdentityModule } from '#security/identity';
import { ModelsModule } from '#execution/models';
import { StorageModule } from '#platform/storage';
import { AgentPlanner } from './agent-planner.js';
import { Agents } from './agents.js';
import { ChildResults } from './child-results.js';
import { RunEngine } from './engine.js';
import { Runs } from './runs.js';
import { SequenceRuntime } from './sequence.runtime.js';
import { StepStore } from './step-store.js';

@Module({
  imports: [CallsModule, IdentityModule, ModelsModule, StorageModule],
  providers: [AgentPlanner, Agents, ChildResults, RunEngine, Runs, SequenceRuntime, StepStore],
  exports: [AgentPlanner, Agents, ChildResults, RunEngine, Runs, StepStore],
})
export class RunsModule {}
