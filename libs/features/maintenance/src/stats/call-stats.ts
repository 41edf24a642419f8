import { Injectable } from '@nestjs/common';
import type { Stats, StatsQuery, Tier } from '#shared/contracts';
import { Database } from '#platform/database';
import { TenantLimiter } from '#platform/process';
import { NEVER_STARTED, summarize, sumBins, type Bin } from './histogram.js';
import { Rollup } from './rollup.js';

const MINUTE_MS = 60_000;
const RANGES = {
  '1h': { grain: 'minute', stepMs: MINUTE_MS, steps: 60 },
  '24h': { grain: 'hour', stepMs: 60 * MINUTE_MS, steps: 24 },
  '7d': { grain: 'hour', stepMs: 180 * MINUTE_MS, steps: 56 },
};

/** A bin of one step, or of one tool. Refusals of unknown tools have the empty tool and tier. */
interface Row extends Bin {
  step: number | null;
  tool: string | null;
  tier: Tier;
}

function countByTier(rows: Row[]): Partial<Record<Tier, number>> {
  const tiers = Map.groupBy(
    rows.filter(({ calls }) => calls > 0),
    ({ tier }) => tier,
  ).entries();
  return Object.fromEntries(tiers.map(([tier, bins]) => [tier, sumBins(bins, 'calls')]));
}

/** Calls, errors, refusals and latency over time. The cost follows the number of tools, not of calls. */
@Injectable()
export class CallStats {
  /** Counting uses the connections that all tenants share. */
  private readonly counting = new TenantLimiter({ what: 'stats requests', perTenant: 1, maxWaiting: 1000 });

  constructor(
    private readonly database: Database,
    private readonly rollup: Rollup,
  ) {}

  async read(tenantId: string, { range, tier, tool }: StatsQuery): Promise<Stats> {
    await this.counting.run(tenantId, () => this.rollup.advance(tenantId));
    const { grain, stepMs, steps } = RANGES[range];
    const start = (Math.floor(Date.now() / stepMs) - steps + 1) * stepMs;
    const rows = await this.database.inTenant(
      tenantId,
      (tx) => tx.$queryRaw<Row[]>`
        SELECT step, tool, tier, latency, sum(calls)::float8 AS calls, sum(errors)::float8 AS errors,
          sum(refused)::float8 AS refused
        FROM (
          SELECT *, floor((date_part('epoch', at) * 1000 - ${start}::float8) / ${stepMs}::float8)::int AS step
          FROM (
            SELECT tenant_id, grain, at, tool, tier, latency, calls, errors, 0 AS refused FROM call_counts
            UNION ALL
            SELECT tenant_id, grain, at, tool, tier, ${NEVER_STARTED}::int, 0, 0, refused FROM refusal_counts) stored
          WHERE tenant_id = ${tenantId}::uuid AND grain = ${grain} AND at >= ${new Date(start)}
            AND tier = coalesce(${tier ?? null}, tier) AND tool = coalesce(${tool ?? null}, tool)) counts
        GROUP BY tier, latency, GROUPING SETS (step, tool)`,
    );
    const ofTools = rows.filter(({ step }) => step === null);
    const byStep = Map.groupBy(rows, ({ step }) => step);
    const byTool = Map.groupBy(
      ofTools.filter((row) => row.tool !== ''),
      (row) => JSON.stringify([row.tool, row.tier]),
    );
    return {
      total: summarize(ofTools),
      series: Array.from({ length: steps }, (_, step) => {
        const bins = byStep.get(step) ?? [];
        return {
          at: new Date(start + step * stepMs).toISOString(),
          ...summarize(bins),
          byTier: countByTier(bins),
        };
      }),
      tools: [...byTool.values()]
        .map((bins) => {
          const [first] = bins as [Row & { tool: string }];
          return { tool: first.tool, tier: first.tier, ...summarize(bins) };
        })
        .sort((a, b) => b.calls - a.calls),
    };
  }
}
