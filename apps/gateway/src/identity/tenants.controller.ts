import { Body, Controller, Get, Patch, Post, Query } from '@nestjs/common';
import { NoEffectWarnings } from '#execution/calls';
import { Config } from '#platform/config';
import {
  createdTenantSchema,
  issuedKeySchema,
  newTenantSchema,
  pageQuerySchema,
  tenantDetailSchema,
  tenantPageSchema,
  tenantPatchSchema,
  tenantWithWarningsSchema,
  type CreatedTenant,
  type IssuedKey,
  type Page,
  type PageQuery,
  type Tenant,
  type TenantDetail,
  type TenantSettings,
  type WithWarnings,
} from '#shared/contracts';
import { Tenants } from '#security/identity';
import { Endpoint, Id, OPERATOR } from '../http/endpoint.js';
import { Etags, type EntityTags } from '../http/entity-tags.js';

@Controller('v1/tenants')
export class TenantsController {
  constructor(
    private readonly config: Config,
    private readonly tenants: Tenants,
    private readonly warnings: NoEffectWarnings,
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

  @Get(':id')
  @Endpoint({
    access: OPERATOR,
    summary: "Read a tenant's settings",
    reply: tenantDetailSchema,
    versioned: 'read',
  })
  async get(@Id() id: string, @Etags() etags: EntityTags): Promise<TenantDetail> {
    const defaultLimits = {
      unfinishedCalls: this.config.maxUnfinishedCalls,
      warmSandboxes: this.config.warmSandboxes,
      workspaceBytes: this.config.maxWorkspaceBytes,
      diskBytes: this.config.maxDiskBytes,
      instances: this.config.maxInstances,
      maxTimeoutMs: this.config.maxTimeoutMs,
    };
    return { ...etags.tag(await this.tenants.getUnlessPlatform(id)), defaultLimits };
  }

  @Patch(':id')
  @Endpoint({
    access: OPERATOR,
    summary: "Set a tenant's limits, private hosts and tiers",
    reply: tenantWithWarningsSchema,
    versioned: 'edit',
  })
  async update(
    @Id() id: string,
    @Body({ schema: tenantPatchSchema }) patch: Partial<TenantSettings>,
    @Etags() etags: EntityTags,
  ): Promise<WithWarnings<Tenant>> {
    const tenant = etags.tag(await this.tenants.update(id, patch, etags.precondition));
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
