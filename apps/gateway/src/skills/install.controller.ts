import { Controller, Get, Post, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Inspector, Installer, BackgroundInstalls } from '#features/authoring';
import { Config } from '#platform/config';
import {
  installationSchema,
  installedSkillSchema,
  installQuerySchema,
  installResultSchema,
  testReportSchema,
  type Installation,
  type InstalledSkill,
  type InstallQuery,
  type Principal,
  type TestReport,
} from '#shared/contracts';
import { StreamsBody } from '../http/bodies.js';
import { ADMINS_AND_OPERATOR, Caller, Endpoint, Id } from '../http/endpoint.js';
import { BUNDLE, withBundle } from './bundle-body.js';

// The class's name is part of its routes' released operation ids.
@Controller('v1')
export class AuthoringController {
  constructor(
    private readonly config: Config,
    private readonly inspector: Inspector,
    private readonly installer: Installer,
    private readonly installations: BackgroundInstalls,
  ) {}

  @Post('skills')
  @StreamsBody()
  @Endpoint({
    access: ADMINS_AND_OPERATOR,
    summary: 'Install a skill',
    consumes: BUNDLE,
    reply: installResultSchema,
    status: 201,
    accepted: installationSchema,
    errors: ['conflict'],
  })
  async install(
    @Caller() caller: Principal,
    @Query({ schema: installQuerySchema }) { confined, ...switches }: InstallQuery,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const outcome = await withBundle(caller.tenantId, request, this.config, (bundle) =>
      this.installations.start(caller, bundle, { confined, switches }),
    );
    if ('status' in outcome) reply.status(202).header('location', `/v1/installations/${outcome.id}`);
    await reply.send(outcome);
  }

  @Get('installations/:id')
  @Endpoint({
    access: ADMINS_AND_OPERATOR,
    summary: 'Read the state of a slow install',
    reply: installationSchema,
  })
  installation(@Caller() { tenantId }: Principal, @Id() id: string): Promise<Installation> {
    return this.installations.get(tenantId, id);
  }

  @Post('skills/check')
  @StreamsBody()
  @Endpoint({
    access: ADMINS_AND_OPERATOR,
    summary: 'Load a skill without installing it',
    consumes: BUNDLE,
    reply: installedSkillSchema,
  })
  async check(@Caller() { tenantId }: Principal, @Req() request: FastifyRequest): Promise<InstalledSkill> {
    return this.installer.summarize(
      tenantId,
      await withBundle(tenantId, request, this.config, (bundle) => this.inspector.inspect(tenantId, bundle)),
    );
  }

  @Post('skills/test')
  @StreamsBody()
  @Endpoint({
    access: ADMINS_AND_OPERATOR,
    summary: "Run a skill's own tests in a sandbox",
    consumes: BUNDLE,
    reply: testReportSchema,
  })
  async test(@Caller() { tenantId }: Principal, @Req() request: FastifyRequest): Promise<TestReport> {
    return withBundle(tenantId, request, this.config, (bundle) => this.inspector.test(tenantId, bundle));
  }
}
