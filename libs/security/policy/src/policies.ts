import { Injectable } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import { digestJson } from '#shared/audit-chain';
import {
  actorName,
  parseStored,
  policySchema,
  toPage,
  type Page,
  type PageQuery,
  type Policy,
  type PolicyVersion,
  type Precondition,
  type Principal,
} from '#shared/contracts';
import { Database, lockTenant, Prisma, type Policy as PolicyRow } from '#platform/database';
import { Tenants } from '#security/identity';
import { Caches, type Cache } from '#platform/redis';
import { PolicyEvaluator } from './policy-evaluator.js';

const NO_POLICY: PolicyVersion = { version: 0, tiers: {}, rules: [], createdBy: null, createdAt: null };

function toVersion({ version, document, createdBy, createdAt }: PolicyRow): PolicyVersion {
  return { version, ...parseStored(policySchema, document), createdBy, createdAt: createdAt.toISOString() };
}

/** Each tenant's policy, with every version kept. */
@Injectable()
export class Policies {
  private readonly latest: Cache<PolicyVersion>;
  private readonly compiled = new WeakMap<object, { policy: PolicyVersion; evaluator: PolicyEvaluator }>();

  constructor(
    private readonly database: Database,
    private readonly tenants: Tenants,
    caches: Caches,
  ) {
    this.latest = caches.create(
      'policies',
      async (tenantId) => (await this.versions(tenantId, { limit: 1 })).items[0] ?? NO_POLICY,
    );
  }

  current(tenantId: string): Promise<PolicyVersion> {
    return this.latest.get(tenantId);
  }

  async evaluator(tenantId: string): Promise<PolicyEvaluator> {
    const [policy, tenant] = await Promise.all([this.current(tenantId), this.tenants.get(tenantId)]);
    let entry = this.compiled.get(tenant);
    if (entry?.policy !== policy) {
      entry = { policy, evaluator: new PolicyEvaluator(policy, policy.version, tenant) };
      this.compiled.set(tenant, entry);
    }
    return entry.evaluator;
  }

  /** Newest first. */
  async versions(tenantId: string, { cursor, limit }: PageQuery): Promise<Page<PolicyVersion>> {
    const rows = await this.database.inTenant(tenantId, (tx) =>
      tx.policy.findMany({
        where: { version: { lt: cursor ? Number(cursor) : Prisma.skip } },
        orderBy: { version: 'desc' },
        take: limit + 1,
      }),
    );
    return toPage(rows.map(toVersion), limit, ({ version }) => String(version));
  }

  /** Stores a policy that has already been compiled and checked. */
  async save(principal: Principal, policy: Policy, precondition?: Precondition): Promise<PolicyVersion> {
    const { tenantId } = principal;
    const actor = actorName(principal);
    const row = await this.database.inTenant(tenantId, async (tx) => {
      // One save at a time, so that version numbers do not collide.
      await lockTenant(tx);
      const last = await tx.policy.findFirst({ orderBy: { version: 'desc' } });
      const current = last ? toVersion(last) : NO_POLICY;
      precondition?.(current);
      const version = current.version + 1;
      await recordAudit(tx, {
        tenantId,
        actor,
        action: 'policy.updated',
        details: { version, digest: digestJson(policy) },
      });
      return tx.policy.create({
        data: { tenantId, version, document: JSON.stringify(policy), createdBy: actor },
      });
    });
    this.latest.invalidate(tenantId);
    return toVersion(row);
  }
}
