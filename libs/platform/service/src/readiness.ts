import { Injectable } from '@nestjs/common';
import { Problem } from '#shared/contracts';
import { Database } from '#platform/database';
import { RedisConnection } from '#platform/redis';
import { Lifecycle } from '#platform/process';

@Injectable()
export class Readiness {
  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly database: Database,
    private readonly redis: RedisConnection,
  ) {}

  /** Throws unless this process can take work. */
  async check(): Promise<void> {
    if (this.lifecycle.stopping.aborted) throw new Problem('unavailable', 'This process is shutting down.');
    await Promise.all([this.database.ping(), this.redis.commands.ping()]);
  }
}
