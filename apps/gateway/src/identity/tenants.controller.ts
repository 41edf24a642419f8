import { Body, Controller, Get, Patch, Post, Query } from '@nestjs/common';
import { SettingWarnings } from '#execution/calls';
import {
  createdTenantSchema,
  issuedKeySchema,
  newTenantSchema,
  pageQuerySchema,
  tenantPageSchema,
  tenantPatchSchema,
  tenantWithWarningsSchema,
  type CreatedTenant,
  type IssuedKey,
  type Page,
  type PageQuery,
  type Tenant,
  type TenantSettings,
  type Warned,
} from '#shared/contracts';
import { Tenants } from '#security/identity';
import { Endpoint, Id, OPERATOR } from '../http/endpoint.js';

@Controller('v1/tenants')
export class TenantsController {
  constructor(
    private readonly tenants: Tenants,
    private readonly warnings: SettingWarnings,
  ) {}

  @Post()
  @Endpoint({
    access: OPERATOR,
    summary: 'Create a tenant',
    reply: createdTenantSchema,
    errors: ['conflict'],
    status: 201,
  })
  create(@Body({ schema: newTenantSchema }) { slug }: { slug: string }): Promise<CreatedTenant> {
    return this.tenants.create(slug);
  }

  @Get()
  @Endpoint({ access: OPERATOR, summary: 'List tenants', reply: tenantPageSchema })
  list(@Query({ schema: pageQuerySchema }) query: PageQuery): Promise<Page<Tenant>> {
    return this.tenants.list(query);
  }

  @Patch(':id')
  @Endpoint({
    access: OPERATOR,
    summary: "Set a tenant's limits, private hosts and tiers",
    reply: tenantWithWarningsSchema,
  })
  async update(
    @Id() id: string,
    @Body({ schema: tenantPatchSchema }) patch: Partial<TenantSettings>,
  ): Promise<Warned<Tenant>> {
    const tenant = await this.tenants.update(id, patch);
    return { ...tenant, warnings: await this.warnings.forTenant(tenant) };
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
