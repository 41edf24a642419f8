import { Injectable } from '@nestjs/common';
import type { CallSummary, Stats, StatsQuery, Tier } from '#shared/contracts';
import { Database } from '#platform/database';
import { mapPaced, TenantLimiter } from '#platform/process';
import { NEVER_STARTED, summarize, sumBins, type Bin } from './histogram.js';
import { Rollup } from './rollup.js';

const MINUTE_MS = 60_000;
const RANGES = {
  '1h': { grain: 'minute', stepMs: MINUTE_MS, steps: 60 },
  '24h': { grain: 'hour', stepMs: 60 * MINUTE_MS, steps: 24 },
  '7d': { grain: 'hour', stepMs: 180 * MINUTE_MS, steps: 56 },
};

/** Twice what a tenant may install by default. Names are counted for days after their skills are gone. */
const MAX_TOOLS = 50_000;

// Refusals of unknown tools have the empty tool and tier.
const READ_BINS = `
  WITH bins AS (
    SELECT step, tool, tier, sum(calls) AS calls,
      json_build_object('latency', latency, 'calls', sum(calls), 'errors', sum(errors), 'refused', sum(refused)) AS bin
    FROM (
      SELECT *, floor(date_part('epoch', at - $3::timestamptz) * 1000 / $4::float8)::int AS step
      FROM (
        SELECT tenant_id, grain, at, tool, tier, latency, calls, errors, 0 AS refused FROM call_counts
        UNION ALL
        SELECT tenant_id, grain, at, tool, tier, ${NEVER_STARTED}, 0, 0, refused FROM refusal_counts) stored
      WHERE tenant_id = $1 AND grain = $2 AND at >= $3 AND tier = coalesce($5, tier) AND tool = coalesce($6, tool)) counts
    GROUP BY tier, latency, GROUPING SETS (step, tool))
  SELECT step, tool, tier, json_agg(bin) AS bins FROM bins WHERE tool IS DISTINCT FROM '' GROUP BY step, tool, tier
  ORDER BY step, sum(calls) DESC, tool LIMIT ${MAX_TOOLS} + (SELECT count(DISTINCT (step, tier)) FROM bins WHERE tool IS NULL)`;

/** The bins of one tier, in one step or of one tool. */
type Row = { tier: Tier; bins: Bin[] } & ({ step: number; tool: null } | { step: null; tool: string });

function countByTier(rows: Row[]): Partial<Record<Tier, number>> {
  const counts = rows.map(({ tier, bins }) => [tier, sumBins(bins, 'calls')] as const);
  return Object.fromEntries(counts.filter(([, calls]) => calls > 0));
}

const summarizeRows = (rows: Row[]): CallSummary => summarize(rows.flatMap(({ bins }) => bins));

/** Calls, errors, refusals and latency over time. The cost follows the number of tools, not of calls. */
@Injectable()
export class CallStats {
  private readonly reads = new TenantLimiter({ what: 'stats requests', perTenant: 1, maxWaiting: 1000 });

  constructor(
    private readonly database: Database,
    private readonly rollup: Rollup,
  ) {}

  read(tenantId: string, query: StatsQuery): Promise<Stats> {
    return this.reads.run(tenantId, () => this.count(tenantId, query));
  }

  private async count(tenantId: string, { range, tier, tool }: StatsQuery): Promise<Stats> {
    await this.rollup.advance(tenantId);
    const { grain, stepMs, steps } = RANGES[range];
    const start = (Math.floor(Date.now() / stepMs) - steps + 1) * stepMs;
    // Not through Prisma, which would convert all the rows in one step.
    const rows = await this.database.queryInTenant<Row>(tenantId, READ_BINS, [
      tenantId,
      grain,
      new Date(start),
      stepMs,
      tier,
      tool,
    ]);
    const ofSteps = rows.filter((row) => row.tool === null);
    const ofTools = rows.filter((row) => row.tool !== null);
    return {
      total: summarizeRows(ofSteps),
      series: Array.from({ length: steps }, (_, step) => {
        const ofStep = ofSteps.filter((row) => row.step === step);
        return {
          at: new Date(start + step * stepMs).toISOString(),
          ...summarizeRows(ofStep),
          byTier: countByTier(ofStep),
        };
      }),
      tools: await mapPaced(tenantId, ofTools, ({ bins, step, ...key }) => ({ ...key, ...summarize(bins) })),
    };
  }
}
