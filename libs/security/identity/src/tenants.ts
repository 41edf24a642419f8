import { Injectable } from '@nestjs/common';
import { v7 as uuid } from 'uuid';
import { recordAudit } from '#security/audit';
import {
  checkStored,
  matchesToolGlob,
  notFound,
  PLATFORM_TENANT,
  Problem,
  tenantPatchSchema,
  toPage,
  type CreatedTenant,
  type IssuedKey,
  type Page,
  type PageQuery,
  type Precondition,
  type Tenant,
  type TenantSettings,
  type ToolRef,
} from '#shared/contracts';
import {
  Database,
  isUniqueViolation,
  lockTenant,
  Prisma,
  type Tenant as TenantRow,
} from '#platform/database';
import { Caches, type Cache } from '#platform/redis';
import { issueKey } from './key-rows.js';

const NO_SETTINGS: TenantSettings = {
  limits: {},
  privateHosts: [],
  tiers: {},
  toolTiers: {},
  jwtBindings: [],
};
const actor = 'operator';

/** The cache in `TenantFinder`, which any change to a tenant outdates. */
export const SSO_TENANTS = 'sso tenants';

function toTenant({ id, slug, createdAt, settings }: TenantRow): Tenant {
  return {
    id,
    slug,
    createdAt: createdAt.toISOString(),
    ...NO_SETTINGS,
    ...checkStored(tenantPatchSchema, settings),
  };
}

/** The non-public hosts that the operator opened to one of a tenant's tools, or to its `model`, `webhooks` or `sso`. */
export function privateHostsFor({ privateHosts }: Tenant, source: ToolRef): string[] {
  return privateHosts
    .filter(({ tools }) => tools.some((glob) => matchesToolGlob(glob, source)))
    .map(({ host }) => host);
}

@Injectable()
export class Tenants {
  private readonly byId: Cache<Tenant>;

  constructor(
    private readonly database: Database,
    private readonly caches: Caches,
  ) {
    this.byId = caches.create('tenants', async (id) => {
      // Every request needs this row, so the read must not queue for the tenant's own connections.
      const row = await database.allTenants.prisma.tenant.findUnique({ where: { id } });
      if (!row) throw notFound('tenant');
      return toTenant(row);
    });
  }

  get(id: string): Promise<Tenant> {
    return this.byId.get(id);
  }

  async list({ cursor, limit }: PageQuery): Promise<Page<Tenant>> {
    const rows = await this.database.allTenants.prisma.tenant.findMany({
      where: { id: { not: PLATFORM_TENANT }, slug: { gt: cursor ?? Prisma.skip } },
      orderBy: { slug: 'asc' },
      take: limit + 1,
    });
    return toPage(rows.map(toTenant), limit, ({ slug }) => slug);
  }

  /** Makes the tenant `default` if there is no tenant at all. Safe from several gateways at once. */
  async createFirst(adminKey: string): Promise<void> {
    if ((await this.list({ limit: 1 })).items.length > 0) return;
    await this.create('default', adminKey).catch((error: unknown) => {
      if (!(error instanceof Problem)) throw error;
    });
  }

  async create(slug: string, adminKey?: string): Promise<CreatedTenant> {
    const id = uuid();
    try {
      const createdTenant = await this.database.inTenant(id, async (tx) => {
        const row = await tx.tenant.create({ data: { id, slug, settings: {} } });
        await recordAudit(tx, { tenantId: id, actor, action: 'tenant.created', details: { slug } });
        const { key } = await issueKey(tx, id, actor, { name: 'admin', role: 'admin' }, adminKey);
        return { ...toTenant(row), adminKey: key };
      });
      this.forget(id);
      return createdTenant;
    } catch (error) {
      throw isUniqueViolation(error)
        ? new Problem('conflict', `The tenant "${slug}" already exists.`)
        : error;
    }
  }

  /** For a tenant that has lost its admin keys. */
  async issueAdminKey(id: string): Promise<IssuedKey> {
    await this.getUnlessPlatform(id);
    return this.database.inTenant(id, (tx) => issueKey(tx, id, actor, { name: 'admin', role: 'admin' }));
  }

  /** Replaces each setting that the patch names. */
  async update(id: string, patch: Partial<TenantSettings>, precondition?: Precondition): Promise<Tenant> {
    await this.getUnlessPlatform(id);
    for (const binding of patch.jwtBindings ?? []) await this.assertJwtBindingFree(id, binding);
    const updatedTenant = await this.database.inTenant(id, async (tx) => {
      const readTenant = async (): Promise<Tenant> => toTenant(await tx.tenant.findFirstOrThrow());
      await lockTenant(tx);
      precondition?.(await readTenant());
      await tx.$executeRaw`UPDATE tenants SET settings = settings || ${JSON.stringify(patch)}::jsonb`;
      await recordAudit(tx, { tenantId: id, actor, action: 'tenant.updated', details: patch });
      return readTenant();
    });
    this.forget(id);
    return updatedTenant;
  }

  forget(id: string): void {
    this.byId.invalidate(id);
    this.caches.invalidate(SSO_TENANTS);
  }

  /** Any tenant but the platform's own. */
  async getUnlessPlatform(id: string): Promise<Tenant> {
    if (id === PLATFORM_TENANT) throw notFound('tenant');
    return this.get(id);
  }

  private async assertJwtBindingFree(
    id: string,
    binding: TenantSettings['jwtBindings'][number],
  ): Promise<void> {
    const otherTenant = await this.database.allTenants.prisma.tenant.findFirst({
      where: { id: { not: id }, settings: { path: ['jwtBindings'], array_contains: [binding] } },
    });
    if (otherTenant)
      throw new Problem(
        'conflict',
        `That issuer and audience are bound to the tenant "${otherTenant.slug}".`,
      );
  }
}
