import { Injectable, Module, type OnApplicationBootstrap } from '@nestjs/common';
import { Config } from '#config';
import { Database } from '#database';
import { Lifecycle } from '#telemetry';

const BATCH = 500;
const CUTOFF = `now() - $1 * interval '1 day'`;

/** Rows are stored oldest first, so a look at each tenant's first tells whether it has any to expire. */
function oldestFirst(table: string, order: string, time: string, isOver = 'true'): string {
  const first = (limit: number): string =>
    `SELECT ctid, * FROM ${table} WHERE tenant_id = t.id ORDER BY ${order} LIMIT ${limit}`;
  return `DELETE FROM ${table} WHERE ctid = ANY (ARRAY(
    SELECT batch.ctid FROM tenants t, LATERAL (${first(BATCH)}) batch
    WHERE (SELECT ${time} FROM (${first(1)}) oldest) < ${CUTOFF} AND batch.${time} < ${CUTOFF} AND ${isOver}
    LIMIT ${BATCH}))`;
}

// A call takes its artifacts and steps with it. The audit chain holds only digests of them, and stays.
const EXPIRIES = [
  oldestFirst('calls', 'id', 'created_at', 'batch.finished_at IS NOT NULL'),
  oldestFirst('events', 'txid, id', 'at'),
  `DELETE FROM webhook_deliveries WHERE ctid = ANY (ARRAY(
     SELECT ctid FROM webhook_deliveries WHERE due_at IS NULL AND created_at < ${CUTOFF} LIMIT ${BATCH}))`,
];

/** Deletes what is past its time, a bounded batch to each transaction. */
@Injectable()
export class Expiry implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly database: Database,
  ) {}

  onApplicationBootstrap(): void {
    this.lifecycle.every(this.config.expiryMs, 'expire old data', async () => {
      const { pool } = this.database;
      await pool.query(`DELETE FROM blobs WHERE call_id IS NULL AND created_at < now() - interval '1 hour'`);
      for (const statement of EXPIRIES) {
        let deleted;
        do deleted = (await pool.query(statement, [this.config.retentionDays])).rowCount;
        while (deleted && !this.lifecycle.stopping.aborted);
      }
    });
  }
}

@Module({ providers: [Expiry] })
export class ExpiryModule {}
