import { Body, Controller, Delete, Get, Put } from '@nestjs/common';
import {
  modelSchema,
  newModelSchema,
  Problem,
  type ModelInfo,
  type NewModel,
  type Principal,
} from '#shared/contracts';
import { Models, NO_MODEL } from '#execution/models';
import { ADMINS, Caller, Endpoint } from '../http/endpoint.js';

@Controller('v1/model')
export class ModelController {
  constructor(private readonly models: Models) {}

  @Put()
  @Endpoint({ access: ADMINS, summary: "Set the tenant's language model", reply: modelSchema })
  set(@Caller() caller: Principal, @Body({ schema: newModelSchema }) model: NewModel): Promise<ModelInfo> {
    return this.models.set(caller, model);
  }

  @Get()
  @Endpoint({
    access: ADMINS,
    summary: "Read the model's settings, without its key",
    reply: modelSchema,
    errors: ['not_found'],
  })
  async get(@Caller() { tenantId }: Principal): Promise<ModelInfo> {
    const model = await this.models.forTenant(tenantId);
    if (!model) throw new Problem('not_found', NO_MODEL);
    return model;
  }

  @Delete()
  @Endpoint({ access: ADMINS, summary: 'Remove the model and its key', errors: ['not_found'], status: 204 })
  remove(@Caller() caller: Principal): Promise<void> {
    return this.models.remove(caller);
  }
}
