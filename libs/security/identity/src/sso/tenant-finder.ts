import { Injectable } from '@nestjs/common';
import { checkStored, PLATFORM_TENANT, tenantPatchSchema } from '#shared/contracts';
import { Database } from '#platform/database';
import { Caches, type Cache } from '#platform/redis';
import { SSO_TENANTS } from '../tenants.js';

export interface SsoTenant {
  id: string;
  slug: string;
  /** The operator has assigned JWTs with these issuers and audiences to the tenant. */
  jwtBindings: { issuer: string; audience: string }[];
}

interface SsoTenants {
  /** The tenants that have a provider. */
  bySlug: Map<string, SsoTenant>;
  hasOneTenant: boolean;
}

/** Finds the tenant that a sign-in or a JWT is meant for. Any tenant can claim any issuer, so that alone never decides. */
@Injectable()
export class TenantFinder {
  private readonly directory: Cache<SsoTenants>;

  constructor(
    private readonly database: Database,
    caches: Caches,
  ) {
    this.directory = caches.create(SSO_TENANTS, () => this.readDirectory());
  }

  /** Undefined unless the tenant has a provider. With no slug, the install's only tenant. */
  async find(slug?: string): Promise<SsoTenant | undefined> {
    const { bySlug, hasOneTenant } = await this.directory.get('');
    if (slug !== undefined) return bySlug.get(slug.toLowerCase());
    return hasOneTenant ? bySlug.values().next().value : undefined;
  }

  /** The tenant that the operator bound the issuer and one of the audiences to, if there is just one. */
  async findByIssuerAndAudience(issuer: unknown, audiences: unknown[]): Promise<SsoTenant | undefined> {
    const boundTenants = [...(await this.directory.get('')).bySlug.values()].filter(({ jwtBindings }) =>
      jwtBindings.some((binding) => binding.issuer === issuer && audiences.includes(binding.audience)),
    );
    return boundTenants.length === 1 ? boundTenants[0] : undefined;
  }

  async needsSlug(): Promise<boolean> {
    const { bySlug, hasOneTenant } = await this.directory.get('');
    return bySlug.size > 0 && !hasOneTenant;
  }

  private async readDirectory(): Promise<SsoTenants> {
    const { tenant } = this.database.allTenants.prisma;
    const rows = await tenant.findMany({ where: { ssoProvider: { isNot: null } } });
    const tenants = rows.map(({ id, slug, settings }) => {
      const { jwtBindings = [] } = checkStored(tenantPatchSchema, settings);
      return { id, slug, jwtBindings };
    });
    return {
      bySlug: new Map(tenants.map((ssoTenant) => [ssoTenant.slug, ssoTenant])),
      hasOneTenant: (await tenant.count({ where: { id: { not: PLATFORM_TENANT } }, take: 2 })) === 1,
    };
  }
}
