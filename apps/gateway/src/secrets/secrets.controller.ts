import { Body, Controller, Delete, Get, Param, Put, Query } from '@nestjs/common';
import { Installer } from '#features/authoring';
import { NoEffectWarnings } from '#execution/calls';
import {
  newSecretSchema,
  secretNameSchema,
  secretPageSchema,
  secretWithWarningsSchema,
  userQuerySchema,
  type NewSecret,
  type Page,
  type Principal,
  type SecretInfo,
  type StoredSecret,
  type UserQuery,
  type WithWarnings,
} from '#shared/contracts';
import { resolveEndUser } from '#security/identity';
import { Vault } from '#security/vault';
import { ADMINS, Caller, Endpoint } from '../http/endpoint.js';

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

  @Get()
  @Endpoint({
    access: ADMINS,
    perUser: true,
    summary: 'List secrets, without their values',
    reply: secretPageSchema,
  })
  async list(@Caller() { tenantId, user }: Principal): Promise<Page<SecretInfo>> {
    const secrets = await this.vault.list(tenantId);
    return { items: secrets.filter((secret) => user === null || secret.user === user), nextCursor: null };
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
