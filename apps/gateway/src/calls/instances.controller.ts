import { Controller, Delete, Get, Query } from '@nestjs/common';
import { Instances } from '#execution/calls';
import {
  instanceFilterSchema,
  instancePageSchema,
  type InstanceFilter,
  type InstanceInfo,
  type Page,
  type Principal,
} from '#shared/contracts';
import { Caller, AGENTS_AND_ADMINS, Endpoint, Id, TENANT_ROLES } from '../http/endpoint.js';

@Controller('v1/instances')
export class InstancesController {
  constructor(private readonly instances: Instances) {}

  @Get()
  @Endpoint({
    access: TENANT_ROLES,
    summary: 'List the live kernels, browsers and MCP servers',
    reply: instancePageSchema,
  })
  list(
    @Caller() caller: Principal,
    @Query({ schema: instanceFilterSchema }) filter: InstanceFilter,
  ): Promise<Page<InstanceInfo>> {
    return this.instances.list(caller, filter);
  }

  @Delete(':id')
  @Endpoint({
    access: AGENTS_AND_ADMINS,
    summary: 'End an instance, and any call that is running in it',
    status: 204,
  })
  end(@Caller() caller: Principal, @Id() id: string): Promise<void> {
    return this.instances.end(caller, id);
  }
}
