import { basename } from 'node:path';
import { Controller, Get, Post, Query } from '@nestjs/common';
import { z } from 'zod';
import { SkillListings, SkillFolders } from '#features/authoring';
import { ToolDirectory } from '#execution/calls';
import {
  feralReloadSchema,
  feralSkillListSchema,
  labelSchema,
  Problem,
  type FeralReload,
  type FeralSkill,
  type HttpBinding,
  type Principal,
} from '#shared/contracts';
import { mapPaced } from '#platform/process';
import { ADMINS_AND_OPERATOR, Caller, Endpoint, TENANT_ROLES } from '../http/endpoint.js';

const reloadQuerySchema = z.object({ skill_id: labelSchema.optional() });

/** The catalog in the shapes that FERAL's clients expect. */
@Controller()
export class FeralSkillsController {
  constructor(
    private readonly folders: SkillFolders,
    private readonly listings: SkillListings,
    private readonly toolDirectory: ToolDirectory,
  ) {}

  @Get('skills')
  @Endpoint({
    access: TENANT_ROLES,
    summary: 'List the skills that this key may call, as FERAL does',
    reply: feralSkillListSchema,
  })
  async list(@Caller() caller: Principal): Promise<FeralSkill[]> {
    const bySkill = Map.groupBy(await this.toolDirectory.tools(caller), ({ source }) => source?.skill);
    const skills = await mapPaced(caller.tenantId, [...bySkill], ([skill, tools]) =>
      skill
        ? {
            skill_id: skill.name,
            name: skill.brand?.name ?? skill.name,
            description: skill.description,
            version: skill.version,
            categories: skill.categories ?? [],
            trigger_phrases: skill.triggerPhrases ?? [],
            endpoint_count: tools.length,
            endpoints: tools.map(({ id, binding, description, readOnly = false }) => ({
              id,
              method:
                (binding as Partial<HttpBinding>).method ??
                (binding.runtime === 'python' ? 'PYTHON' : 'CUSTOM'),
              description,
              read_only: readOnly,
            })),
          }
        : [],
    );
    return skills.flat();
  }

  @Post('api/skills/reload')
  @Endpoint({
    access: ADMINS_AND_OPERATOR,
    summary: 'Scan the watched folders now',
    reply: feralReloadSchema,
    errors: ['unloadable', 'no_source'],
  })
  async reload(
    @Caller() { tenantId }: Principal,
    @Query({ schema: reloadQuerySchema }) { skill_id }: z.infer<typeof reloadQuerySchema>,
  ): Promise<FeralReload> {
    await this.folders.reload(tenantId);
    const {
      items: [skill],
      broken,
    } = await this.listings.findByName(tenantId, skill_id ?? '');
    if (skill_id === undefined) return { ok: true, broken };
    const error = skill
      ? skill.error
      : broken.find(({ path }) => basename(path, '.json') === skill_id)?.error;
    if (error) throw new Problem('unloadable', error, { ok: false, skill_id });
    if (!skill)
      throw new Problem('no_source', `No folder holds the skill ${skill_id}.`, { ok: false, skill_id });
    return { ok: true, skill_id };
  }
}
