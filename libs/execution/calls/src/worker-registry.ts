import { Injectable } from '@nestjs/common';
import { Config } from '#platform/config';
import {
  Problem,
  type Lane,
  type Tier,
  type Tool,
  type WorkerInfo,
  type WorkerOffer,
} from '#shared/contracts';
import { Database } from '#platform/database';
import { Caches, type Cache } from '#platform/redis';

/** The live workers and what each serves. Stored in Postgres, so that a flushed Redis causes no refusals. */
@Injectable()
export class WorkerRegistry {
  private readonly live: Cache<WorkerInfo[]>;

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    caches: Caches,
  ) {
    this.live = caches.create('workers', async () => {
      const { rows } = await database.pool.query<{ id: string; offer: WorkerOffer }>(
        'SELECT id, offer FROM workers WHERE alive_until > now() ORDER BY id',
      );
      return rows.map(({ id, offer }) => ({ id, ...offer }));
    });
  }

  workers(): Promise<WorkerInfo[]> {
    return this.live.get('all');
  }

  /** For work that needs a worker of some lane but is not a call. */
  async assertServed(lane: Lane): Promise<void> {
    if ((await this.workers()).some(({ lanes }) => lanes.includes(lane))) return;
    throw new Problem('unavailable', `No worker serves the ${lane} lane.`);
  }

  /** Call this again within the lease time to stay listed. */
  async announce(id: string, offer: WorkerOffer): Promise<void> {
    const { rows } = await this.database.heartbeats.query(
      `WITH unchanged AS (SELECT FROM workers WHERE id = $1 AND offer = $2 AND alive_until > now()),
       forgotten AS (DELETE FROM workers WHERE id <> $1 AND alive_until < now() - interval '1 hour'),
       renewed AS (
         INSERT INTO workers VALUES ($1, $2, now() + $3 * interval '1 ms')
         ON CONFLICT (id) DO UPDATE SET offer = excluded.offer, alive_until = excluded.alive_until)
       SELECT FROM unchanged`,
      [id, offer, this.config.leaseMs],
    );
    if (rows.length === 0) this.live.invalidate();
  }

  async withdraw(id: string): Promise<void> {
    await this.database.pool.query('DELETE FROM workers WHERE id = $1', [id]);
    this.live.invalidate();
  }
}

/** The reason why no worker can run the tool at this tier, or undefined. */
export function whyUnavailable(workers: WorkerInfo[], tool: Tool, tier: Tier): string | undefined {
  if (tool.unavailable) return tool.unavailable;
  const reasons = workers
    .filter(({ lanes, tiers }) => lanes.includes(tool.lane) && tiers.includes(tier))
    .map(({ missing }) => missing[tool.binding.runtime]);
  if (reasons.includes(undefined)) return undefined;
  return reasons[0] ?? `No worker serves ${tier} calls in the ${tool.lane} lane.`;
}
