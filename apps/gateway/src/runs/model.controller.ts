import { Body, Controller, Delete, Get, Put } from '@nestjs/common';
import {
  modelSchema,
  modelWithWarningsSchema,
  newModelSchema,
  Problem,
  type ModelInfo,
  type NewModel,
  type Principal,
  type WithWarnings,
} from '#shared/contracts';
import { Models, NO_MODEL } from '#execution/models';
import { ADMINS, Caller, Endpoint } from '../http/endpoint.js';
import { Etags, type EntityTags } from '../http/entity-tags.js';

@Controller('v1/model')
export class ModelController {
  constructor(private readonly models: Models) {}

  @Put()
  @Endpoint({
    access: ADMINS,
    summary: "Set the tenant's language model",
    reply: modelWithWarningsSchema,
    versioned: 'edit',
  })
  async set(
    @Caller() caller: Principal,
    @Body({ schema: newModelSchema }) model: NewModel,
    @Etags() etags: EntityTags,
  ): Promise<WithWarnings<ModelInfo>> {
    const saved = etags.tag(await this.models.set(caller, model, etags.precondition));
    return { ...saved, warnings: await this.models.checkCredentials(caller.tenantId, saved) };
  }

  @Get()
  @Endpoint({
    access: ADMINS,
    summary: "Read the model's settings, without its key",
    reply: modelSchema,
    versioned: 'read',
    errors: ['not_found'],
  })
  async get(@Caller() { tenantId }: Principal, @Etags() etags: EntityTags): Promise<ModelInfo> {
    const model = await this.models.forTenant(tenantId);
    if (!model) throw new Problem('not_found', NO_MODEL);
    return etags.tag(model);
  }

  @Delete()
  @Endpoint({
    access: ADMINS,
    summary: 'Remove the model and its key',
    errors: ['not_found'],
    status: 204,
    versioned: 'edit',
  })
  remove(@Caller() caller: Principal, @Etags() etags: EntityTags): Promise<void> {
    return this.models.remove(caller, etags.precondition);
  }
}
