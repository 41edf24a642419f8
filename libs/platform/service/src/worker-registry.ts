import { Injectable } from '@nestjs/common';
import { Config } from '#platform/config';
import {
  checkStored,
  Problem,
  workerSchema,
  type JsonObject,
  type Lane,
  type WorkerInfo,
  type WorkerAnnouncement,
} from '#shared/contracts';
import { Database } from '#platform/database';
import { Caches, type Cache } from '#platform/redis';

/** The ids of the workers that run, including those that are starting or draining. */
export const LIVE_WORKER_IDS = 'SELECT id FROM workers WHERE alive_until > now()';

/** The live workers and what each serves. Stored in Postgres, so that a flushed Redis causes no refusals. */
@Injectable()
export class WorkerRegistry {
  private readonly serving: Cache<WorkerInfo[]>;

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    caches: Caches,
  ) {
    this.serving = caches.create('workers', async () => {
      const { rows } = await database.allTenants.pool.query<{ id: string; offer: JsonObject }>(
        `SELECT id, offer FROM workers WHERE alive_until > now() AND offer -> 'lanes' <> '[]' ORDER BY id`,
      );
      return rows.map(({ id, offer }) => checkStored(workerSchema, { id, ...offer }));
    });
  }

  /** The workers that take calls. */
  workers(): Promise<WorkerInfo[]> {
    return this.serving.get('all');
  }

  /** Never cached: callers delete the sandboxes and mounts of unlisted workers. */
  async liveIds(): Promise<Set<string>> {
    const { rows } = await this.database.allTenants.pool.query<{ id: string }>(LIVE_WORKER_IDS);
    return new Set(rows.map(({ id }) => id));
  }

  /** For work that needs a worker of some lane but is not a call. */
  async assertServed(lane: Lane): Promise<void> {
    if ((await this.workers()).some(({ lanes }) => lanes.includes(lane))) return;
    throw new Problem('unavailable', `No worker serves the ${lane} lane.`);
  }

  /** Call this again within the lease time to stay listed. */
  async announce(id: string, offer: WorkerAnnouncement): Promise<void> {
    const { rows } = await this.database.allTenants.heartbeats.query(
      `WITH unchanged AS (SELECT FROM workers WHERE id = $1 AND offer = $2 AND alive_until > now()),
       forgotten AS (DELETE FROM workers WHERE id <> $1 AND alive_until < now() - interval '1 hour'),
       renewed AS (
         INSERT INTO workers VALUES ($1, $2, now() + $3 * interval '1 ms')
         ON CONFLICT (id) DO UPDATE SET offer = excluded.offer, alive_until = excluded.alive_until)
       SELECT FROM unchanged`,
      [id, offer, this.config.leaseMs],
    );
    if (rows.length === 0) this.serving.invalidate();
  }
}
