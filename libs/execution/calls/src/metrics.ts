import { Injectable } from '@nestjs/common';
import type { CallStatus, Lane, Tier } from '#shared/contracts';
import { Database } from '#platform/database';
import { Counter, Gauge, Histogram, log, SECONDS_BUCKETS } from '#platform/telemetry';

const ended = new Counter({
  name: 'skillyard_calls_total',
  help: 'Calls that this process ended.',
  labelNames: ['tier', 'lane', 'status'],
});
const durations = new Histogram({
  name: 'skillyard_call_duration_seconds',
  help: 'From the start of a call to its end.',
  labelNames: ['tier', 'lane'],
  buckets: SECONDS_BUCKETS,
});

export function countEnding(call: {
  tier: Tier;
  lane: Lane;
  status: CallStatus;
  startedAt: Date | null;
  finishedAt: Date | null;
}): void {
  const { tier, lane, status, startedAt, finishedAt } = call;
  ended.inc({ tier, lane, status });
  if (startedAt && finishedAt)
    durations.observe({ tier, lane }, (finishedAt.getTime() - startedAt.getTime()) / 1000);
}

const GAUGES: [name: string, help: string, labelNames: string[], sql: string][] = [
  [
    'skillyard_unfinished_calls',
    'Calls that have not ended.',
    ['tier', 'lane', 'status'],
    'SELECT tier, lane, status, count(*) AS value FROM calls WHERE finished_at IS NULL GROUP BY 1, 2, 3',
  ],
  [
    'skillyard_backlog_calls',
    'Calls that are queued or held by a worker. It is there at zero too, as an autoscaler needs.',
    ['lane'],
    `SELECT lane, count(id) AS value FROM unnest(ARRAY['in-process', 'sandbox']) lane
     LEFT JOIN (SELECT id, lane FROM calls WHERE finished_at IS NULL AND (status = 'queued' OR lease_until > now())) c
     USING (lane) GROUP BY 1`,
  ],
  [
    'skillyard_oldest_queued_seconds',
    'How long the oldest queued call has waited.',
    ['lane'],
    `SELECT lane, extract(epoch FROM now() - min(queued_at)) AS value
     FROM calls WHERE finished_at IS NULL AND status = 'queued' GROUP BY 1`,
  ],
  [
    'skillyard_oldest_unsealed_seconds',
    'How long the oldest audit entry has waited to be chained.',
    [],
    'SELECT coalesce(extract(epoch FROM now() - min(at)), 0) AS value FROM audit_entries WHERE seq IS NULL',
  ],
  [
    'skillyard_workers',
    'Live workers.',
    ['lane'],
    `SELECT lane, count(id) AS value FROM unnest(ARRAY['in-process', 'sandbox']) lane
     LEFT JOIN workers ON alive_until > now() AND offer -> 'lanes' ? lane GROUP BY 1`,
  ],
];

/** The state of the whole install, read from Postgres at each scrape. Every gateway reports the same. */
@Injectable()
export class DeploymentGauges {
  readonly gauges: Gauge[];

  constructor(database: Database) {
    const { pool } = database.allTenants;
    this.gauges = GAUGES.map(
      ([name, help, labelNames, sql]) =>
        new Gauge({
          name,
          help,
          labelNames,
          async collect() {
            this.reset();
            try {
              for (const { value, ...labels } of (await pool.query<Record<string, string>>(sql)).rows)
                this.set(labels, Number(value));
            } catch (err) {
              // The other metrics matter most when Postgres is down.
              log.debug({ err, name }, 'gauge not read');
            }
          },
        }),
    );
  }
}
