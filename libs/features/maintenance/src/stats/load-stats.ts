import { Injectable } from '@nestjs/common';
import { Catalog } from '#execution/catalog';
import { Config } from '#platform/config';
import {
  PLATFORM_TENANT,
  TIERS,
  normalizeToolName,
  type LimitUse,
  type QueueDepth,
  type Tier,
} from '#shared/contracts';
import { Database, type Transaction } from '#platform/database';
import { mapPaced } from '#platform/process';
import { Tenants } from '#security/identity';
import { Policies } from '#security/policy';

/** Keeps the query quick. The use of a larger limit is under-reported. */
const MAX_LIMITED_CALLS = 100_000;

function countUnfinished(tx: Transaction): Promise<QueueDepth[]> {
  return tx.$queryRaw`
    SELECT tier, count(*) FILTER (WHERE status = 'awaiting_approval')::int AS held,
      count(*) FILTER (WHERE status = 'queued')::int AS queued, count(*) FILTER (WHERE status = 'running')::int AS running
    FROM calls WHERE finished_at IS NULL GROUP BY tier`;
}

interface BucketUse {
  bucket: string;
  tool: string;
  tiers: Tier[];
  used: number;
}

/** Leaves out the buckets of single users and keys, which are not shown and may be as many as the calls. */
const COUNT_LIMITED = `
  SELECT bucket, min(tool) AS tool, array_agg(DISTINCT tier) AS tiers, sum(used)::int AS used FROM (
    SELECT limit_buckets, tool, tier, count(*) AS used FROM (
      SELECT limit_buckets, tool, tier FROM calls
      WHERE tenant_id = $1 AND limit_buckets IS NOT NULL AND created_at > now() - interval '1 hour'
      ORDER BY created_at DESC LIMIT ${MAX_LIMITED_CALLS}) recent GROUP BY 1, 2, 3) kinds,
    unnest(string_to_array(limit_buckets, ' ')) bucket
  WHERE bucket LIKE 'tool:%' OR bucket LIKE 'skill:%' GROUP BY bucket`;

/** Reports queue depths and the use of hourly limits. */
@Injectable()
export class LoadStats {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly policies: Policies,
    private readonly tenants: Tenants,
  ) {}

  /** For the platform, the depths of all tenants together. */
  async queues(tenantId: string): Promise<QueueDepth[]> {
    const depths = await (tenantId === PLATFORM_TENANT
      ? this.database.allTenants.transaction(countUnfinished)
      : this.database.inTenant(tenantId, countUnfinished));
    return TIERS.map(
      (tier) => depths.find((depth) => depth.tier === tier) ?? { tier, held: 0, queued: 0, running: 0 },
    );
  }

  /** The fullest first. */
  async limits(tenantId: string): Promise<LimitUse[]> {
    const [tenant, index, evaluator, queues, buckets] = await Promise.all([
      this.tenants.get(tenantId),
      this.catalog.forTenant(tenantId),
      this.policies.evaluator(tenantId),
      this.queues(tenantId),
      this.database.queryInTenant<BucketUse>(tenantId, COUNT_LIMITED, [tenantId]),
    ]);
    const hourly = await mapPaced(tenantId, buckets, ({ bucket, tool, tiers, used }): LimitUse[] => {
      if (bucket.startsWith('tool:')) {
        // A skill's commands count against the limit of `shell` too.
        const name = bucket === 'tool:shell' ? 'shell' : tool;
        const limit = evaluator.tightestLimit(index.find(name) ?? name, tiers);
        return limit === null ? [] : [{ kind: 'tool', name, used, limit }];
      }
      const skill = index.skills.find(
        (entry) => bucket === `skill:${normalizeToolName(entry.skill.name)}`,
      )?.skill;
      return skill?.perHour ? [{ kind: 'skill', name: skill.name, used, limit: skill.perHour }] : [];
    });
    const unfinished: LimitUse = {
      kind: 'unfinished',
      name: 'Unfinished calls',
      used: queues.reduce((sum, { held, queued, running }) => sum + held + queued + running, 0),
      limit: tenant.limits.unfinishedCalls ?? this.config.maxUnfinishedCalls,
    };
    return [...hourly.flat(), unfinished].sort((a, b) => b.used / b.limit - a.used / a.limit);
  }
}
