import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { Instances } from '#execution/calls';
import { ConnectorImporter, Connectors } from '#features/authoring';
import {
  acceptChangesSchema,
  connectorPageSchema,
  importPlanSchema,
  importRequestSchema,
  importResultSchema,
  type ImportPlan,
  type ImportRequest,
  type ImportResult,
  installResultSchema,
  serverLogPageSchema,
  serverLogQuerySchema,
  type ServerLog,
  upstreamChangesSchema,
  type Connector,
  type InstallResult,
  type Page,
  type Principal,
  type UpstreamChanges,
} from '#shared/contracts';
import { ADMINS, ADMINS_AND_OPERATOR, Caller, Endpoint, ALL_BUT_AGENTS } from '../http/endpoint.js';

@Controller('v1/connectors')
export class ConnectorsController {
  constructor(
    private readonly connectors: Connectors,
    private readonly importer: ConnectorImporter,
    private readonly instances: Instances,
  ) {}

  @Get()
  @Endpoint({
    access: ALL_BUT_AGENTS,
    summary: 'List the skills that are connectors',
    reply: connectorPageSchema,
  })
  async list(@Caller() { tenantId }: Principal): Promise<Page<Connector>> {
    return { items: await this.connectors.list(tenantId), nextCursor: null };
  }

  @Post('import')
  @Endpoint({
    access: ADMINS,
    summary: "Install the servers of an MCP client's file",
    reply: importResultSchema,
  })
  import(
    @Caller() caller: Principal,
    @Body({ schema: importRequestSchema }) request: ImportRequest,
  ): Promise<ImportResult> {
    return this.importer.import(caller, request);
  }

  @Post('import/plan')
  @Endpoint({
    access: ADMINS,
    summary: "Say what importing an MCP client's file would do",
    reply: importPlanSchema,
  })
  plan(
    @Caller() caller: Principal,
    @Body({ schema: importRequestSchema }) request: ImportRequest,
  ): Promise<ImportPlan> {
    return this.importer.plan(caller, request);
  }

  @Get(':name/logs')
  @Endpoint({
    access: ADMINS,
    perUser: true,
    summary: "Read the end of what a connector's stdio servers printed, for its 20 latest users",
    reply: serverLogPageSchema,
  })
  async logs(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Query({ schema: serverLogQuerySchema }) { user }: { user?: string },
  ): Promise<Page<ServerLog>> {
    const connector = await this.connectors.findName(caller.tenantId, name);
    return { items: await this.instances.listLogs(caller, connector, user), nextCursor: null };
  }

  @Post(':name/check')
  @Endpoint({
    access: ADMINS_AND_OPERATOR,
    summary: "Compare an MCP server's tools and prompts with the pinned ones",
    reply: upstreamChangesSchema,
    errors: ['upstream_failed'],
  })
  check(@Caller() caller: Principal, @Param('name') name: string): Promise<UpstreamChanges> {
    return this.connectors.check(caller, name);
  }

  @Post(':name/accept')
  @Endpoint({
    access: ADMINS_AND_OPERATOR,
    summary: 'Pin what a check showed',
    reply: installResultSchema,
    errors: ['conflict', 'upstream_failed'],
  })
  accept(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Body({ schema: acceptChangesSchema }) { digest }: { digest: string },
  ): Promise<InstallResult> {
    return this.connectors.accept(caller, name, digest);
  }
}
