import { Injectable } from '@nestjs/common';
import { Database } from '#platform/database';
import { log } from '#platform/telemetry';
import { BINS_PER_DOUBLING, NEVER_STARTED } from './histogram.js';

const BATCH = 5000;

// An event is read only when every earlier transaction has ended, so that the cursor passes none by.
const SETTLED = 'e.txid < pg_snapshot_xmin(pg_current_snapshot())';

const TENANTS_BEHIND = `
SELECT t.id FROM tenants t LEFT JOIN call_count_cursors k ON k.tenant_id = t.id,
  LATERAL (SELECT txid, id FROM events e WHERE tenant_id = t.id AND ${SETTLED} ORDER BY txid DESC, id DESC LIMIT 1) e
WHERE k.tenant_id IS NULL OR (e.txid, e.id) > (k.txid, k.event_id)`;

// The cursor's row lock lets one process at a time count for a tenant.
const ADVANCE = `
WITH mark AS (
  SELECT txid, event_id FROM call_count_cursors WHERE tenant_id = $1 FOR UPDATE SKIP LOCKED
), batch AS (
  SELECT e.* FROM mark, LATERAL (
    SELECT txid, id, type, data FROM events e
    WHERE tenant_id = $1 AND (txid, id) > (mark.txid, mark.event_id) AND ${SETTLED}
    ORDER BY txid, id LIMIT ${BATCH}) e
), finished AS MATERIALIZED (
  SELECT (data::json ->> 'callId')::uuid AS id FROM batch WHERE type = 'call.finished'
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
), moved AS (
  UPDATE call_count_cursors SET txid = last.txid, event_id = last.id
  FROM (SELECT txid, id FROM batch ORDER BY txid DESC, id DESC LIMIT 1) last WHERE tenant_id = $1
)
SELECT count(*)::int AS events FROM batch`;

const FORGET = `
DELETE FROM call_counts WHERE tenant_id = $1
  AND (grain = 'minute' AND at < now() - interval '2 hours' OR grain = 'hour' AND at < now() - interval '8 days')`;

/** Counts finished calls from the event outbox, which adds nothing to a call's own path. */
@Injectable()
export class Rollup {
  constructor(private readonly database: Database) {}

  /** Counts one batch, and says whether more may be waiting. */
  async advance(tenantId: string): Promise<boolean> {
    const { pool } = this.database;
    await pool.query(
      'INSERT INTO call_count_cursors SELECT id FROM tenants WHERE id = $1 ON CONFLICT DO NOTHING',
      [tenantId],
    );
    const { rows } = await pool.query<{ events: number }>(ADVANCE, [tenantId]);
    return rows[0]?.events === BATCH;
  }

  /** Tenants take turns, so that a busy tenant delays no other. */
  async advanceAll(stopping: AbortSignal): Promise<void> {
    const { pool } = this.database;
    const { rows: behind } = await pool.query<{ id: string }>(TENANTS_BEHIND);
    for (let tenant; !stopping.aborted && (tenant = behind.shift());) {
      try {
        if (await this.advance(tenant.id)) behind.push(tenant);
        else await pool.query(FORGET, [tenant.id]);
      } catch (err) {
        log.warn({ err, tenantId: tenant.id }, 'calls not counted');
      }
    }
  }
}
