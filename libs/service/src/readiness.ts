import { Injectable } from '@nestjs/common';
import { Problem } from '#contracts';
import { Database } from '#database';
import { RedisConnection } from '#redis';
import { Lifecycle } from '#telemetry';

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
    await Promise.all([this.database.pool.query('SELECT 1'), this.redis.commands.ping()]);
  }
}
