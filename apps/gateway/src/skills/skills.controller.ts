import {
  Body,
  Controller,
  Delete,
  Get,
  Param,
  Patch,
  Post,
  Query,
  Res,
  type StreamableFile,
} from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { toAuthor, SkillListings, SkillFolders } from '#features/authoring';
import { SkillChanges } from '#execution/catalog';
import {
  digestSchema,
  notFound,
  offsetQuerySchema,
  rollbackSchema,
  SKILL_NAME,
  skillDetailSchema,
  skillFilesSchema,
  skillListSchema,
  skillPatchSchema,
  skillVersionPageSchema,
  type Page,
  type PageQuery,
  type Principal,
  type Rollback,
  type SkillDetail,
  type SkillList,
  type SkillPatch,
  type SkillVersionInfo,
} from '#shared/contracts';
import { ADMINS_AND_OPERATOR, Caller, Endpoint, ALL_BUT_AGENTS } from '../http/endpoint.js';
import { sendBundle } from './bundle-reply.js';

const Name = (): ParameterDecorator =>
  Param('name', {
    transform(name: string): string {
      if (!SKILL_NAME.test(name)) throw notFound('skill');
      return name;
    },
  });

@Controller('v1/skills')
export class SkillsController {
  constructor(
    private readonly folders: SkillFolders,
    private readonly listings: SkillListings,
    private readonly changes: SkillChanges,
  ) {}

  @Get()
  @Endpoint({ access: ALL_BUT_AGENTS, summary: 'List skills', reply: skillListSchema })
  async list(
    @Caller() { tenantId }: Principal,
    @Query({ schema: offsetQuerySchema }) query: PageQuery,
  ): Promise<SkillList> {
    return {
      ...(await this.listings.list(tenantId, query)),
      folders: await this.folders.listFolders(tenantId),
    };
  }

  @Get(':name')
  @Endpoint({ access: ALL_BUT_AGENTS, summary: 'Get a skill', reply: skillDetailSchema })
  get(@Caller() { tenantId }: Principal, @Name() name: string): Promise<SkillDetail> {
    return this.listings.get(tenantId, name);
  }

  @Patch(':name')
  @Endpoint({
    access: ADMINS_AND_OPERATOR,
    summary: "Enable or disable a skill, mark it repeatable, or turn on a shared skill's crons",
    reply: skillDetailSchema,
  })
  async update(
    @Caller() caller: Principal,
    @Name() name: string,
    @Body({ schema: skillPatchSchema }) patch: SkillPatch,
  ): Promise<SkillDetail> {
    await this.changes.update(toAuthor(caller), name, patch);
    return this.listings.get(caller.tenantId, name);
  }

  @Delete(':name')
  @Endpoint({ access: ADMINS_AND_OPERATOR, summary: 'Remove a skill', status: 204 })
  remove(@Caller() caller: Principal, @Name() name: string): Promise<void> {
    return this.changes.remove(toAuthor(caller), name);
  }

  @Post(':name/rollback')
  @Endpoint({
    access: ADMINS_AND_OPERATOR,
    summary: 'Make an earlier version the current one',
    reply: skillDetailSchema,
  })
  async rollBack(
    @Caller() caller: Principal,
    @Name() name: string,
    @Body({ schema: rollbackSchema }) { to }: Rollback,
  ): Promise<SkillDetail> {
    await this.changes.rollBack(toAuthor(caller), name, to);
    return this.listings.get(caller.tenantId, name);
  }

  @Get(':name/versions')
  @Endpoint({
    access: ALL_BUT_AGENTS,
    summary: "List a skill's versions, newest first",
    reply: skillVersionPageSchema,
  })
  async versions(@Caller() { tenantId }: Principal, @Name() name: string): Promise<Page<SkillVersionInfo>> {
    return { items: await this.listings.versions(tenantId, name), nextCursor: null };
  }

  @Get(':name/versions/:digest/files')
  @Endpoint({ access: ALL_BUT_AGENTS, summary: "Get a version's files", reply: skillFilesSchema })
  files(
    @Caller() { tenantId }: Principal,
    @Name() name: string,
    @Param('digest', { schema: digestSchema }) digest: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<StreamableFile> {
    return sendBundle(tenantId, reply, async () => ({
      files: await this.listings.files(tenantId, name, digest),
    }));
  }
}
