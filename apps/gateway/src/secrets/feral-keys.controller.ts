import { Body, Controller, Delete, Get, Param, Post } from '@nestjs/common';
import { Catalog } from '#execution/catalog';
import {
  feralKeyListSchema,
  feralKeyStateSchema,
  newFeralKeySchema,
  notFound,
  secretNameSchema,
  type FeralKeyList,
  type FeralKeyState,
  type HttpBinding,
  type NewFeralKey,
  type Principal,
  type Skill,
} from '#shared/contracts';
import { Vault } from '#security/vault';
import { ADMINS, Caller, Endpoint } from '../http/endpoint.js';

function findAuthType({ tools }: Skill): string {
  const type = (tools[0]?.binding as Partial<HttpBinding> | undefined)?.auth?.type;
  return type === 'bearer' || type === 'oauth2' ? type : 'api_key';
}

/** Secrets as FERAL's clients manage them: one for each skill, named by its id. */
@Controller('api/skills')
export class FeralKeysController {
  constructor(
    private readonly catalog: Catalog,
    private readonly vault: Vault,
  ) {}

  @Get('keys')
  @Endpoint({
    access: ADMINS,
    summary: 'List the skills that take a key, as FERAL does',
    reply: feralKeyListSchema,
  })
  async list(@Caller() { tenantId }: Principal): Promise<FeralKeyList> {
    const skills = (await this.catalog.forTenant(tenantId)).skills
      .map(({ skill }) => skill)
      .filter(({ name, secrets }) => secrets.some((secret) => secret.name === name));
    const secretNames = await this.vault.listNames(
      tenantId,
      skills.map(({ name }) => name),
    );
    return {
      ok: true,
      needs_key: skills.map((skill) => ({
        skill_id: skill.name,
        name: skill.brand?.name ?? skill.name,
        auth_type: findAuthType(skill),
        has_key: secretNames.has(skill.name),
      })),
      configured: skills.map(({ name }) => name).filter((name) => secretNames.has(name)),
    };
  }

  @Post(':name/key')
  @Endpoint({
    access: ADMINS,
    perUser: true,
    summary: "Set a skill's key, as FERAL does",
    reply: feralKeyStateSchema,
  })
  async set(
    @Caller() caller: Principal,
    @Param('name', { schema: secretNameSchema }) name: string,
    @Body({ schema: newFeralKeySchema }) { key }: NewFeralKey,
  ): Promise<FeralKeyState> {
    const hosts = (await this.catalog.forTenant(caller.tenantId)).declaredHosts(name);
    if (!hosts) throw notFound('skill that takes a key');
    await this.vault.set(caller, name, {
      value: key,
      hosts,
      user: caller.user ?? undefined,
      inBody: false,
      expose: false,
    });
    return { ok: true, skill_id: name, has_key: true, persisted: true };
  }

  @Delete(':name/key')
  @Endpoint({
    access: ADMINS,
    perUser: true,
    summary: "Remove a skill's key, as FERAL does",
    reply: feralKeyStateSchema,
  })
  async remove(
    @Caller() caller: Principal,
    @Param('name', { schema: secretNameSchema }) name: string,
  ): Promise<FeralKeyState> {
    await this.vault.remove(caller, name, caller.user);
    return { ok: true, skill_id: name, has_key: false, removed: true };
  }
}
