import { Injectable } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import { digestJson } from '#shared/audit-chain';
import {
  actorName,
  parseStored,
  policySchema,
  type Page,
  type PageQuery,
  type Policy,
  type PolicyVersion,
  type Precondition,
  type Principal,
} from '#shared/contracts';
import {
  Database,
  limitBytes,
  lockTenant,
  pageReads,
  type Policy as PolicyRow,
  type Transaction,
} from '#platform/database';
import { rereadRights, Tenants } from '#security/identity';
import { mapPaced } from '#platform/process';
import { Caches, type Cache } from '#platform/redis';
import { PolicyEvaluator } from './policy-evaluator.js';

const NO_POLICY: PolicyVersion = { version: 0, tiers: {}, rules: [], createdBy: null, createdAt: null };

const READ_VERSIONS = limitBytes(
  `SELECT tenant_id AS "tenantId", version, document, created_by AS "createdBy", created_at AS "createdAt"
    FROM policies WHERE tenant_id = $1 AND ($2::bigint IS NULL OR version < $2) ORDER BY version DESC LIMIT $3`,
  'document',
  'version DESC',
);

type ListedRow = PolicyRow & { hasNext: boolean };

function toVersion({ version, document, createdBy, createdAt }: PolicyRow): PolicyVersion {
  return { version, ...parseStored(policySchema, document), createdBy, createdAt: createdAt.toISOString() };
}

async function readLatest(tx: Transaction): Promise<PolicyVersion> {
  const last = await tx.policy.findFirst({ orderBy: { version: 'desc' } });
  return last ? toVersion(last) : NO_POLICY;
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
    this.latest = caches.create('policies', (tenantId) => database.inTenant(tenantId, readLatest));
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

  /** Newest first. A page of large versions ends early. */
  versions(tenantId: string, query: PageQuery): Promise<Page<PolicyVersion>> {
    return pageReads.run(tenantId, () => this.readVersions(tenantId, query));
  }

  private async readVersions(tenantId: string, { cursor, limit }: PageQuery): Promise<Page<PolicyVersion>> {
    const values = [tenantId, cursor, limit + 1];
    const found = await this.database.queryInTenant<ListedRow>(tenantId, READ_VERSIONS, values);
    const rows = found.slice(0, limit);
    const last = rows.at(-1);
    return {
      items: await mapPaced(tenantId, rows, toVersion),
      nextCursor: last?.hasNext ? String(last.version) : null,
    };
  }

  /** Stores a policy that has already been compiled and checked. */
  async save(principal: Principal, policy: Policy, precondition?: Precondition): Promise<PolicyVersion> {
    const { tenantId } = principal;
    const actor = actorName(principal);
    const row = await this.database.inTenant(tenantId, async (tx) => {
      // One save at a time, so that version numbers do not collide.
      await lockTenant(tx);
      await rereadRights(tx, principal);
      const current = await readLatest(tx);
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
