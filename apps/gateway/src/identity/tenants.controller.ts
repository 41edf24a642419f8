import { Body, Controller, Get, Patch, Post, Query } from '@nestjs/common';
import {
  createdTenantSchema,
  issuedKeySchema,
  newTenantSchema,
  pageQuerySchema,
  pageSchema,
  tenantPatchSchema,
  tenantSchema,
  type CreatedTenant,
  type IssuedKey,
  type Page,
  type PageQuery,
  type Tenant,
  type TenantSettings,
} from '#contracts';
import { Tenants } from '#identity';
import { Endpoint, Id, OPERATOR } from '../http/endpoint.js';

@Controller('v1/tenants')
export class TenantsController {
  constructor(private readonly tenants: Tenants) {}

  @Post()
  @Endpoint({ access: OPERATOR, summary: 'Create a tenant', reply: createdTenantSchema, status: 201 })
  create(@Body({ schema: newTenantSchema }) { slug }: { slug: string }): Promise<CreatedTenant> {
    return this.tenants.create(slug);
  }

  @Get()
  @Endpoint({ access: OPERATOR, summary: 'List tenants', reply: pageSchema(tenantSchema) })
  list(@Query({ schema: pageQuerySchema }) query: PageQuery): Promise<Page<Tenant>> {
    return this.tenants.list(query);
  }

  @Patch(':id')
  @Endpoint({
    access: OPERATOR,
    summary: "Set a tenant's limits, private hosts and tiers",
    reply: tenantSchema,
  })
  update(
    @Id() id: string,
    @Body({ schema: tenantPatchSchema }) patch: Partial<TenantSettings>,
  ): Promise<Tenant> {
    return this.tenants.update(id, patch);
  }

  @Post(':id/keys')
  @Endpoint({
    access: OPERATOR,
    summary: 'Issue a new admin key for a tenant',
    reply: issuedKeySchema,
    status: 201,
  })
  issueAdminKey(@Id() id: string): Promise<IssuedKey> {
    return this.tenants.issueAdminKey(id);
  }
}
