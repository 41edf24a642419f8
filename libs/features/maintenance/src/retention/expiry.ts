import { Injectable, Module, type OnApplicationBootstrap } from '@nestjs/common';
import { Config } from '#platform/config';
import { Database, deleteInBatches } from '#platform/database';
import { Lifecycle } from '#platform/process';
import { LIVE_WORKER_IDS } from '#platform/service';
import { StorageModule, Objects } from '#platform/storage';
import { log } from '#platform/telemetry';

const CUTOFF = `now() - $1 * interval '1 day'`;
const KEPT_VERSIONS = 20;

/** Deletes up to `$2` of the rows whose `ctid` the query gives. */
const deleteFrom = (table: string, query: string): string =>
  `DELETE FROM ${table} WHERE ctid = ANY (ARRAY(${query} LIMIT $2))`;

/**
 * Rows are stored oldest first, so a look at each tenant's first tells whether it has any to expire. That look
 * leaves out `isNeeded`, which may be costly.
 */
function oldestFirst(
  table: string,
  order: string,
  time: string,
  isOver = 'true',
  isNeeded = 'false',
): string {
  const first = (limit: string, filter = 'true'): string =>
    `SELECT ctid, * FROM ${table} WHERE tenant_id = t.id AND ${isOver} AND ${filter} ORDER BY ${order} LIMIT ${limit}`;
  return deleteFrom(
    table,
    `SELECT batch.ctid FROM tenants t, LATERAL (${first('$2', `NOT ${isNeeded}`)}) batch
     WHERE (SELECT ${time} FROM (${first('1')}) oldest) < ${CUTOFF} AND batch.${time} < ${CUTOFF}`,
  );
}

/** Old versions are grouped with their uses, which have no `location`. A join may compare each with every skill. */
const UNUSED_VERSIONS = `
  SELECT min(location) FROM (
    SELECT location, tenant_id, digest FROM (
      SELECT ctid AS location, tenant_id, digest, created_at,
        row_number() OVER (PARTITION BY tenant_id, name ORDER BY created_at DESC) AS rank
      FROM skill_versions) v
    WHERE rank > ${KEPT_VERSIONS} AND created_at < ${CUTOFF}
    UNION ALL SELECT NULL, tenant_id, unnest(history || digest) FROM skills
    UNION ALL SELECT NULL, tenant_id, digest FROM skill_sources
    UNION ALL SELECT NULL, tenant_id, base_digest FROM drafts WHERE status = 'pending'
    UNION ALL SELECT NULL, skill_owner, skill_digest FROM calls WHERE finished_at IS NULL) mentions
  GROUP BY tenant_id, digest HAVING every(location IS NOT NULL)`;

/**
 * A run that resumes reads its children again, and knows by their idempotency keys that it made them. With `EXISTS`,
 * Postgres may compare each call with every unfinished one.
 */
const HAS_UNFINISHED_PARENT = `coalesce((
  SELECT finished_at IS NULL FROM calls parent WHERE parent.tenant_id = calls.tenant_id AND parent.id = calls.parent_id
), false)`;

// A call takes its artifacts and steps with it. The audit chain holds only digests of them, and stays.
export const EXPIRIES = {
  calls: oldestFirst('calls', 'id', 'created_at', 'finished_at IS NOT NULL', HAS_UNFINISHED_PARENT),
  refusals: oldestFirst('refusals', 'id', 'created_at'),
  refusalCounts: deleteFrom(
    'refusal_counts',
    `SELECT ctid FROM refusal_counts
     WHERE at < greatest(${CUTOFF}, now() - CASE grain WHEN 'minute' THEN interval '2 hours' ELSE interval '8 days' END)`,
  ),
  events: oldestFirst('events', 'txid, id', 'at'),
  deliveries: deleteFrom(
    'webhook_deliveries',
    // An audit entry's delivery stays, as it marks where a stopped feed must be taken up.
    `SELECT ctid FROM webhook_deliveries WHERE due_at IS NULL AND event_id NOT LIKE 'audit-%' AND created_at < ${CUTOFF}`,
  ),
  transfers: deleteFrom(
    'blobs',
    `SELECT ctid FROM blobs WHERE call_id IS NULL AND created_at < greatest(${CUTOFF}, now() - interval '1 hour')`,
  ),
  oauthRecords: deleteFrom(
    'oauth_records',
    `SELECT ctid FROM oauth_records WHERE expires_at < greatest(${CUTOFF}, now())`,
  ),
  instances: deleteFrom(
    'instances',
    `SELECT ctid FROM instances WHERE used_at < ${CUTOFF} AND (id IS NULL OR worker_id NOT IN (${LIVE_WORKER_IDS}))`,
  ),
  inputs: deleteFrom(
    'call_inputs',
    `SELECT ctid FROM call_inputs WHERE created_at < greatest(${CUTOFF}, now() - interval '10 minutes')`,
  ),
  drafts: deleteFrom(
    'drafts',
    // A fingerprint stays, so that a learned pattern is not proposed again.
    `SELECT ctid FROM drafts WHERE status <> 'pending' AND fingerprint IS NULL AND created_at < ${CUTOFF}`,
  ),
  versions: deleteFrom('skill_versions', UNUSED_VERSIONS),
};

/** All but each tenant's newest `$1`. */
const SURPLUS_REFUSALS = deleteFrom(
  'refusals',
  `SELECT batch.ctid FROM tenants t,
     LATERAL (SELECT id FROM refusals WHERE tenant_id = t.id ORDER BY id DESC OFFSET $1 LIMIT 1) newest,
     LATERAL (SELECT ctid FROM refusals WHERE tenant_id = t.id AND id <= newest.id ORDER BY id LIMIT $2) batch`,
);

/** Deletes expired rows, in short transactions. */
@Injectable()
export class Expiry implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly database: Database,
    private readonly objects: Objects,
  ) {}

  onApplicationBootstrap(): void {
    const { expiryMs, retentionDays, maxRefusals } = this.config;
    this.lifecycle.every(expiryMs, 'expire old data', async () => {
      await this.expire('surplus refusals', SURPLUS_REFUSALS, maxRefusals);
      for (const [what, statement] of Object.entries(EXPIRIES))
        await this.expire(what, statement, retentionDays);
    });
    if (!this.objects.isEnabled) return;
    this.lifecycle.every(expiryMs, 'delete objects from S3', async () => {
      await this.objects.removeLoose();
      await this.objects.removeUnknownArtifacts();
    });
  }

  private async expire(what: string, statement: string, kept: number): Promise<void> {
    const deleteUpTo = async (limit: number): Promise<number> =>
      (await this.database.allTenants.pool.query(statement, [kept, limit])).rowCount ?? 0;
    await deleteInBatches(deleteUpTo, this.lifecycle.stopping).catch((err: unknown) =>
      log.warn({ err, what }, 'not expired'),
    );
  }
}

@Module({ imports: [StorageModule], providers: [Expiry] })
export class ExpiryModule {}
