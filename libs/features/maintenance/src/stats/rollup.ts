import { Injectable } from '@nestjs/common';
import { Database } from '#platform/database';
import { log } from '#platform/telemetry';
import { consumeEvents, selectEvents } from '#platform/events';
import { BINS_PER_DOUBLING, NEVER_STARTED } from './histogram.js';

const BATCH = 5000;

const FIRST_UNCOUNTED = selectEvents({
  tenantId: 't.id',
  after: [`coalesce(k.txid, '0')`, 'coalesce(k.event_id, 0)'],
  limit: 1,
});

const TENANTS_BEHIND = `
SELECT t.id FROM tenants t LEFT JOIN call_count_cursors k ON k.tenant_id = t.id, LATERAL (${FIRST_UNCOUNTED}) e`;

const ADVANCE = `
WITH ${consumeEvents('call_count_cursors', 'tenant_id = $1', BATCH)}, finished AS MATERIALIZED (
  SELECT (data::json ->> 'callId')::uuid AS id FROM consumed WHERE type = 'call.finished'
), counted AS (
  INSERT INTO call_counts AS old
  SELECT $1, grain, date_trunc(grain, finished_at), tool, tier, latency,
    count(*), count(*) FILTER (WHERE status IN ('failed', 'timed_out', 'interrupted'))
  FROM finished, LATERAL (
    SELECT finished_at, tool, tier, status, CASE WHEN started_at IS NULL THEN ${NEVER_STARTED} ELSE
      round(${BINS_PER_DOUBLING} / ln(2) * ln(greatest(1, 1000 * date_part('epoch', finished_at - queued_at))))::int
      END AS latency
    FROM calls WHERE tenant_id = $1 AND id = finished.id LIMIT 1) c, unnest(ARRAY['minute', 'hour']) grain
  GROUP BY 2, 3, 4, 5, 6
  ON CONFLICT (tenant_id, grain, at, tool, tier, latency)
  DO UPDATE SET calls = old.calls + excluded.calls, errors = old.errors + excluded.errors
)
SELECT count(*)::int AS events FROM consumed`;

const FORGET = `
DELETE FROM call_counts WHERE tenant_id = $1
  AND (grain = 'minute' AND at < now() - interval '2 hours' OR grain = 'hour' AND at < now() - interval '8 days')`;

/** Counts finished calls from the event outbox, which adds nothing to a call's own path. */
@Injectable()
export class Rollup {
  constructor(private readonly database: Database) {}

  /** Counts one batch, and says whether more may be waiting. */
  async advance(tenantId: string): Promise<boolean> {
    await this.database.queryInTenant(
      tenantId,
      'INSERT INTO call_count_cursors SELECT id FROM tenants WHERE id = $1 ON CONFLICT DO NOTHING',
      [tenantId],
    );
    const rows = await this.database.queryInTenant<{ events: number }>(tenantId, ADVANCE, [tenantId]);
    return rows[0]?.events === BATCH;
  }

  /** Tenants take turns, so that a busy tenant delays no other. */
  async advanceAll(stopping: AbortSignal): Promise<void> {
    const { rows: behind } = await this.database.allTenants.pool.query<{ id: string }>(TENANTS_BEHIND);
    for (let tenant; !stopping.aborted && (tenant = behind.shift());) {
      try {
        if (await this.advance(tenant.id)) behind.push(tenant);
        else await this.database.queryInTenant(tenant.id, FORGET, [tenant.id]);
      } catch (err) {
        log.warn({ err, tenantId: tenant.id }, 'calls not counted');
      }
    }
  }
}
