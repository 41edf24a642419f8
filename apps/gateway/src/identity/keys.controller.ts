import { Body, Controller, Delete, Get, Patch, Post, Query } from '@nestjs/common';
import { NoEffectWarnings } from '#execution/calls';
import {
  identitySchema,
  idSchema,
  issuedKeyWithWarningsSchema,
  keyNamePageSchema,
  keyCheckSchema,
  keyDependentsSchema,
  keyPageSchema,
  keyPatchSchema,
  keyWithWarningsSchema,
  newKeySchema,
  pageQuerySchema,
  warningListSchema,
  type Identity,
  type IssuedKey,
  type Key,
  type KeyCheck,
  type KeyName,
  type KeyDependents,
  type KeyPatch,
  type NewKey,
  type Page,
  type PageQuery,
  type Principal,
  type WarningList,
  type WithWarnings,
} from '#shared/contracts';
import { Keys, listRoles, Tenants } from '#security/identity';
import { ADMINS, ANY_ROLE, Caller, Endpoint, Id, REVIEWERS } from '../http/endpoint.js';

const keyQuerySchema = pageQuerySchema.extend({ cursor: idSchema.optional() });

@Controller('v1')
export class KeysController {
  constructor(
    private readonly keys: Keys,
    private readonly tenants: Tenants,
    private readonly warnings: NoEffectWarnings,
  ) {}

  @Get('me')
  @Endpoint({
    access: ANY_ROLE,
    summary: 'Describe this key or person',
    reply: identitySchema,
  })
  async me(@Caller() caller: Principal): Promise<Identity> {
    const { tenantId, keyId, name, role, maxTier, user, person } = caller;
    const { id, slug } = await this.tenants.get(tenantId);
    return { tenant: { id, slug }, keyId, name, role, roles: listRoles(caller), maxTier, user, person };
  }

  @Post('keys')
  @Endpoint({
    access: ADMINS,
    perUser: true,
    summary: 'Create a key',
    reply: issuedKeyWithWarningsSchema,
    status: 201,
  })
  async create(
    @Caller() caller: Principal,
    @Body({ schema: newKeySchema }) key: NewKey,
  ): Promise<WithWarnings<IssuedKey>> {
    const issued = await this.keys.create(caller, key);
    return { ...issued, warnings: await this.warnings.forKey(caller.tenantId, issued) };
  }

  @Post('keys/check')
  @Endpoint({
    access: ADMINS,
    summary: 'Get the warnings that a key with these rights would get now',
    reply: warningListSchema,
  })
  async check(
    @Caller() { tenantId }: Principal,
    @Body({ schema: keyCheckSchema }) { tools, ...rights }: KeyCheck,
  ): Promise<WarningList> {
    return { warnings: await this.warnings.forKey(tenantId, { ...rights, tools: tools ?? null }) };
  }

  @Get('keys')
  @Endpoint({ access: ADMINS, summary: 'List keys', reply: keyPageSchema })
  list(@Caller() caller: Principal, @Query({ schema: keyQuerySchema }) query: PageQuery): Promise<Page<Key>> {
    return this.keys.list(caller, query);
  }

  @Get('keys/names')
  @Endpoint({
    access: REVIEWERS,
    summary: 'List the ids and names of keys and people',
    reply: keyNamePageSchema,
  })
  listNames(
    @Caller() caller: Principal,
    @Query({ schema: keyQuerySchema }) query: PageQuery,
  ): Promise<Page<KeyName>> {
    return this.keys.listNames(caller, query);
  }

  @Get('keys/:id/dependents')
  @Endpoint({
    access: ADMINS,
    summary: 'Count the agents and schedules that end with a key',
    reply: keyDependentsSchema,
  })
  dependents(@Caller() { tenantId }: Principal, @Id() id: string): Promise<KeyDependents> {
    return this.keys.countDependents(tenantId, id);
  }

  @Patch('keys/:id')
  @Endpoint({
    access: ADMINS,
    summary: "Change a key's rights, which ends its sub-agents that have more",
    reply: keyWithWarningsSchema,
    errors: ['conflict'],
  })
  async update(
    @Caller() caller: Principal,
    @Id() id: string,
    @Body({ schema: keyPatchSchema }) patch: KeyPatch,
  ): Promise<WithWarnings<Key>> {
    const key = await this.keys.update(caller, id, patch);
    return { ...key, warnings: await this.warnings.forKey(caller.tenantId, key) };
  }

  @Delete('keys/:id')
  @Endpoint({ access: ADMINS, summary: 'Revoke a key', status: 204 })
  revoke(@Caller() caller: Principal, @Id() id: string): Promise<void> {
    return this.keys.revoke(caller.tenantId, id, caller);
  }
}
