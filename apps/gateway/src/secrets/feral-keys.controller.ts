import { Body, Controller, Delete, Get, Param, Post } from '@nestjs/common';
import { z } from 'zod';
import { Catalog } from '#catalog';
import {
  newSecretSchema,
  notFound,
  secretNameSchema,
  type HttpBinding,
  type Principal,
  type Skill,
} from '#contracts';
import { Vault } from '#vault';
import { ADMINS, Caller, Endpoint } from '../http/endpoint.js';

const newKeySchema = z.object({ key: newSecretSchema.shape.value });
const keyStateSchema = z.looseObject({ ok: z.literal(true), skill_id: z.string(), has_key: z.boolean() });
type KeyState = z.infer<typeof keyStateSchema>;

const keyListSchema = z.object({
  ok: z.literal(true),
  needs_key: z.array(
    z.object({ skill_id: z.string(), name: z.string(), auth_type: z.string(), has_key: z.boolean() }),
  ),
  configured: z.array(z.string()),
});

function authTypeOf({ tools }: Skill): string {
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
    reply: keyListSchema,
  })
  async list(@Caller() { tenantId }: Principal): Promise<z.infer<typeof keyListSchema>> {
    const stored = new Set((await this.vault.list(tenantId)).map(({ name }) => name));
    const skills = (await this.catalog.of(tenantId)).skills
      .map(({ skill }) => skill)
      .filter(({ name, secrets }) => secrets.some((secret) => secret.name === name));
    return {
      ok: true,
      needs_key: skills.map((skill) => ({
        skill_id: skill.name,
        name: skill.brand?.name ?? skill.name,
        auth_type: authTypeOf(skill),
        has_key: stored.has(skill.name),
      })),
      configured: skills.map(({ name }) => name).filter((name) => stored.has(name)),
    };
  }

  @Post(':name/key')
  @Endpoint({
    access: ADMINS,
    perUser: true,
    summary: "Set a skill's key, as FERAL does",
    reply: keyStateSchema,
  })
  async set(
    @Caller() caller: Principal,
    @Param('name', { schema: secretNameSchema }) name: string,
    @Body({ schema: newKeySchema }) { key }: z.infer<typeof newKeySchema>,
  ): Promise<KeyState> {
    const hosts = (await this.catalog.of(caller.tenantId)).declaredHosts(name);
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
    reply: keyStateSchema,
  })
  async remove(
    @Caller() caller: Principal,
    @Param('name', { schema: secretNameSchema }) name: string,
  ): Promise<KeyState> {
    await this.vault.remove(caller, name, caller.user);
    return { ok: true, skill_id: name, has_key: false, removed: true };
  }
}
