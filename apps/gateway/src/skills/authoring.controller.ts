import { Controller, Get, Post, Req, Res } from '@nestjs/common';
import { ApiResponse } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Inspector, Installations, summaryOf } from '#authoring';
import { Config } from '#config';
import {
  installationSchema,
  installedSkillSchema,
  testReportSchema,
  type Installation,
  type InstalledSkill,
  type Principal,
  type TestReport,
} from '#contracts';
import { Caller, Endpoint, Id, type Access } from '../http/endpoint.js';
import { TakesBundle, withBundle } from './bundle-body.js';

export const AUTHORS: Access = ['admin', 'operator'];

@Controller('v1')
export class AuthoringController {
  constructor(
    private readonly config: Config,
    private readonly inspector: Inspector,
    private readonly installations: Installations,
  ) {}

  @Post('skills')
  @TakesBundle()
  @ApiResponse({ status: 202, description: 'Still installing.', standardSchema: installationSchema })
  @Endpoint({ access: AUTHORS, summary: 'Install a skill', reply: installedSkillSchema, status: 201 })
  async install(
    @Caller() caller: Principal,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const outcome = await withBundle(caller.tenantId, request, this.config, (bundle) =>
      this.installations.start(caller, bundle),
    );
    if ('status' in outcome) reply.status(202).header('location', `/v1/installations/${outcome.id}`);
    await reply.send(outcome);
  }

  @Get('installations/:id')
  @Endpoint({ access: AUTHORS, summary: 'Ask after a slow install', reply: installationSchema })
  installation(@Caller() { tenantId }: Principal, @Id() id: string): Promise<Installation> {
    return this.installations.get(tenantId, id);
  }

  @Post('skills/check')
  @TakesBundle()
  @Endpoint({ access: AUTHORS, summary: 'Load a skill without installing it', reply: installedSkillSchema })
  async check(@Caller() { tenantId }: Principal, @Req() request: FastifyRequest): Promise<InstalledSkill> {
    return summaryOf(
      await withBundle(tenantId, request, this.config, (bundle) => this.inspector.inspect(tenantId, bundle)),
    );
  }

  @Post('skills/test')
  @TakesBundle()
  @Endpoint({ access: AUTHORS, summary: "Run a skill's own tests in a sandbox", reply: testReportSchema })
  async test(@Caller() { tenantId }: Principal, @Req() request: FastifyRequest): Promise<TestReport> {
    return withBundle(tenantId, request, this.config, (bundle) => this.inspector.test(tenantId, bundle));
  }
}
