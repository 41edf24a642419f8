import { Body, Controller, Delete, Get, Param, Post, Put, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Installer } from '#features/authoring';
import { NoEffectWarnings } from '#execution/calls';
import {
  newSecretSchema,
  secretCheckSchema,
  secretNameSchema,
  secretPageSchema,
  secretWithWarningsSchema,
  userQuerySchema,
  warningListSchema,
  type NewSecret,
  type Principal,
  type SecretCheck,
  type StoredSecret,
  type UserQuery,
  type WarningList,
  type WithWarnings,
} from '#shared/contracts';
import { resolveEndUser } from '#security/identity';
import { Vault } from '#security/vault';
import { ADMINS, Caller, Endpoint } from '../http/endpoint.js';
import { sendWholeList } from '../http/streams.js';

@Controller('v1/secrets')
export class SecretsController {
  constructor(
    private readonly vault: Vault,
    private readonly installer: Installer,
    private readonly warnings: NoEffectWarnings,
  ) {}

  @Put(':name')
  @Endpoint({ access: ADMINS, perUser: true, summary: 'Set a secret', reply: secretWithWarningsSchema })
  async set(
    @Caller() caller: Principal,
    @Param('name', { schema: secretNameSchema }) name: string,
    @Body({ schema: newSecretSchema }) secret: NewSecret,
  ): Promise<WithWarnings<StoredSecret>> {
    const hosts = secret.hosts ?? (await this.installer.declaredHosts(caller.tenantId, name));
    const stored = await this.vault.set(caller, name, {
      ...secret,
      hosts,
      user: resolveEndUser(caller, secret.user) ?? undefined,
    });
    return { ...stored, warnings: await this.warnings.forSecret(caller.tenantId, name, hosts) };
  }

  @Post('check')
  @Endpoint({
    access: ADMINS,
    summary: 'Get the warnings that a secret with this name and these hosts would get now',
    reply: warningListSchema,
  })
  async check(
    @Caller() { tenantId }: Principal,
    @Body({ schema: secretCheckSchema }) { name, hosts }: SecretCheck,
  ): Promise<WarningList> {
    return { warnings: await this.warnings.forSecret(tenantId, name, hosts) };
  }

  @Get()
  @Endpoint({
    access: ADMINS,
    perUser: true,
    summary: 'List secrets, without their values',
    reply: secretPageSchema,
  })
  async list(@Caller() { tenantId, user }: Principal, @Res() reply: FastifyReply): Promise<void> {
    await sendWholeList(reply, this.vault.list(tenantId, user));
  }

  @Delete(':name')
  @Endpoint({ access: ADMINS, perUser: true, summary: 'Delete a secret', status: 204 })
  remove(
    @Caller() caller: Principal,
    @Param('name', { schema: secretNameSchema }) name: string,
    @Query({ schema: userQuerySchema }) { user }: UserQuery,
  ): Promise<void> {
    return this.vault.remove(caller, name, resolveEndUser(caller, user));
  }
}
