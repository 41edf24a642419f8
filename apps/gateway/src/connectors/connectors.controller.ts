import { Body, Controller, Get, Param, Post } from '@nestjs/common';
import { Connectors } from '#features/authoring';
import {
  acceptChangesSchema,
  connectorPageSchema,
  installedSkillSchema,
  upstreamChangesSchema,
  type Connector,
  type InstalledSkill,
  type Page,
  type Principal,
  type UpstreamChanges,
} from '#shared/contracts';
import { Caller, Endpoint, type Access } from '../http/endpoint.js';

const OWNERS: Access = ['admin', 'operator'];

@Controller('v1/connectors')
export class ConnectorsController {
  constructor(private readonly connectors: Connectors) {}

  @Get()
  @Endpoint({
    access: ['reviewer', 'admin', 'operator'],
    summary: 'List the skills that are connectors',
    reply: connectorPageSchema,
  })
  async list(@Caller() { tenantId }: Principal): Promise<Page<Connector>> {
    return { items: await this.connectors.list(tenantId), nextCursor: null };
  }

  @Post(':name/check')
  @Endpoint({
    access: OWNERS,
    summary: "Compare an MCP server's tools with the pinned ones",
    reply: upstreamChangesSchema,
    errors: ['upstream_failed'],
  })
  check(@Caller() caller: Principal, @Param('name') name: string): Promise<UpstreamChanges> {
    return this.connectors.check(caller, name);
  }

  @Post(':name/accept')
  @Endpoint({
    access: OWNERS,
    summary: 'Pin the tools that a check showed',
    reply: installedSkillSchema,
    errors: ['conflict', 'upstream_failed'],
  })
  accept(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Body({ schema: acceptChangesSchema }) { digest }: { digest: string },
  ): Promise<InstalledSkill> {
    return this.connectors.accept(caller, name, digest);
  }
}
