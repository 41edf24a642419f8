import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Config } from '#platform/config';
import { Database } from '#platform/database';

/** The labels of a container's owner: the install, since engines may be shared, and the worker. */
@Injectable()
export class Installation {
  readonly workerId = randomUUID();
  private known?: string;

  constructor(
    private readonly config: Config,
    private readonly database: Database,
  ) {}

  async id(): Promise<string> {
    return (this.known ??= (await this.database.system.installation.findFirstOrThrow()).id);
  }

  /** Call this again within the lease time, or other workers remove this worker's sandboxes. */
  async stayAlive(): Promise<void> {
    await this.database.heartbeats.query(
      `WITH forgotten AS (DELETE FROM sandbox_owners WHERE id <> $1 AND alive_until < now() - interval '1 hour')
       INSERT INTO sandbox_owners VALUES ($1, now() + $2 * interval '1 ms')
       ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until`,
      [this.workerId, this.config.leaseMs],
    );
  }

  async liveWorkers(): Promise<Set<string>> {
    const { rows } = await this.database.pool.query<{ id: string }>(
      'SELECT id FROM sandbox_owners WHERE alive_until > now()',
    );
    return new Set(rows.map(({ id }) => id));
  }
}
