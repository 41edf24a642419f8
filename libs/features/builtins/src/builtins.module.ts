import { Module, type OnModuleInit } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { StorageModule } from '#platform/storage';
import { AuthoringModule } from '#features/authoring';
import { CallsModule, Runtimes } from '#execution/calls';
import { Catalog, CatalogModule } from '#execution/catalog';
import { Config } from '#platform/config';
import { EgressModule } from '#platform/egress';
import { IdentityModule } from '#security/identity';
import { KeyringModule } from '#platform/keyring';
import { MemoryModule } from './memory/store/memory.module.js';
import { ModelsModule } from '#execution/models';
import { ProgramsModule, RunsModule } from '#features/runs';
import { CallFilesModule, CallSandboxesModule, WorkspaceFilesModule } from '#execution/runtimes';
import { SchedulesModule } from '#features/schedules';
import { AgentManagerTool } from './agents/agent-manager.js';
import { RunAgentTool } from './agents/run-agent.js';
import { RunCodeTool } from './agents/run-code.js';
import { SelfImproveTool } from './authoring/self-improve.js';
import { SkillManagerTool } from './authoring/skill-manager.js';
import type { BuiltinClass } from './builtin.js';
import { CalculateTool } from './basics/calculate.js';
import { DatetimeTool } from './basics/datetime.js';
import { EchoTool } from './basics/echo.js';
import { IntegrationTool } from './connectors/integration.js';
import { BrokerTool } from './broker/broker.js';
import { BrowserTool } from './browser/browser.js';
import { BrowserSessions } from './browser/sessions.js';
import { Attachments } from './mail/attachments.js';
import { GmailTool } from './mail/gmail.js';
import { KnowledgeGraphTool } from './memory/knowledge-graph.js';
import { MemorySearchTool, MemoryTool } from './memory/memory.js';
import { ArtifactTool } from './results/artifact.js';
import { CreateReminderTool, DeleteReminderTool, ListRemindersTool } from './schedules/reminders.js';
import { SubscribeTool } from './schedules/subscribe.js';
import { TaskManagerTool } from './schedules/task-manager.js';
import { FetchUrlTool } from './web/fetch-url.js';
import { HttpRequestTool } from './web/http-request.js';
import { PageFetcher } from './web/page-fetcher.js';
import { ScrapeTool } from './web/scrape.js';
import { WebSearchTool } from './web/web-search.js';
import { CommandRunner } from './workspace/commands.js';
import { Kernels } from './workspace/kernels.js';
import { PythonExecTool } from './workspace/python-exec.js';
import { ReadFileTool } from './workspace/read-file.js';
import { ShellTool } from './workspace/shell.js';
import { WriteFileTool } from './workspace/write-file.js';

/** `docs/architecture.md` has the steps for adding a built-in. */
export const BUILTINS: BuiltinClass[] = [
  // Basics
  CalculateTool,
  DatetimeTool,
  EchoTool,
  // Results
  ArtifactTool,
  // Workspace
  PythonExecTool,
  ReadFileTool,
  ShellTool,
  WriteFileTool,
  // Containers
  BrokerTool,
  // Connectors
  IntegrationTool,
  // Schedules
  CreateReminderTool,
  DeleteReminderTool,
  ListRemindersTool,
  SubscribeTool,
  TaskManagerTool,
  // Memory
  KnowledgeGraphTool,
  MemorySearchTool,
  MemoryTool,
  // Mail
  GmailTool,
  // Web
  BrowserTool,
  FetchUrlTool,
  HttpRequestTool,
  ScrapeTool,
  WebSearchTool,
  // Agents
  RunAgentTool,
  RunCodeTool,
  AgentManagerTool,
  // Authoring
  SelfImproveTool,
  SkillManagerTool,
];

/** Lists the built-ins without instantiating them, for the gateway. */
@Module({ imports: [CatalogModule] })
export class BuiltinCatalogModule {
  constructor(catalog: Catalog, config: Config) {
    for (const builtin of BUILTINS) catalog.addBuiltin({ ...builtin.tool, ...builtin.configure?.(config) });
  }
}

/** Lists and runs the built-ins, for workers. */
@Module({
  imports: [
    StorageModule,
    AuthoringModule,
    BuiltinCatalogModule,
    CatalogModule,
    KeyringModule,
    WorkspaceFilesModule,
    MemoryModule,
    ModelsModule,
    SchedulesModule,
    CallFilesModule,
    CallSandboxesModule,
    CallsModule,
    EgressModule,
    IdentityModule,
    ProgramsModule,
    RunsModule,
  ],
  providers: [...BUILTINS, Attachments, BrowserSessions, CommandRunner, Kernels, PageFetcher],
})
export class BuiltinsModule implements OnModuleInit {
  constructor(
    private readonly moduleRef: ModuleRef,
    private readonly runtimes: Runtimes,
  ) {}

  onModuleInit(): void {
    for (const builtin of BUILTINS)
      this.runtimes.register(builtin.tool.binding.runtime, this.moduleRef.get(builtin));
  }
}
