import { Injectable } from '@nestjs/common';
import { RedisConnection } from './connection.js';

export const HOUR_MS = 3_600_000;

export interface RollingLimit {
  bucket: string;
  perHour: number;
}

export interface Use {
  ticket: string;
  at: number;
}

// Each bucket is a sorted set of tickets by time. The member "known", which never ages, tells a bucket
// that is empty from one that Redis has lost. Replies {bucket number, ms to wait}, or -1 for lost.
const TAKE = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
for i, key in ipairs(KEYS) do
  if not redis.call('ZSCORE', key, 'known') then return {i, -1} end
  redis.call('ZREMRANGEBYSCORE', key, '-inf', now - ${HOUR_MS})
  local over = redis.call('ZCARD', key) - 1 - tonumber(ARGV[i + 1])
  if over >= 0 and not redis.call('ZSCORE', key, ARGV[1]) then
    return {i, redis.call('ZRANGE', key, over, over, 'WITHSCORES')[2] + ${HOUR_MS} - now}
  end
end
for _, key in ipairs(KEYS) do
  redis.call('ZADD', key, 'NX', now, ARGV[1])
  redis.call('PEXPIRE', key, ${HOUR_MS})
end
return {0, 0}`;

/** Hourly limits that are exact across processes. */
@Injectable()
export class RollingLimits {
  constructor(private readonly redis: RedisConnection) {}

  /**
   * Takes one use from every bucket or from none, and gives the limit that refused, if any. Taking the
   * same ticket twice counts once. `history` refills a bucket that Redis does not have.
   */
  async take(
    tenantId: string,
    limits: RollingLimit[],
    ticket: string,
    history: (bucket: string) => Promise<Use[]>,
  ): Promise<(RollingLimit & { waitMs: number }) | undefined> {
    const keys = limits.map(({ bucket }) => this.keyOf(tenantId, bucket));
    const allowances = limits.map(({ perHour }) => perHour);
    for (;;) {
      const reply = await this.redis.commands.eval(TAKE, keys.length, ...keys, ticket, ...allowances);
      const [number, waitMs] = reply as [number, number];
      const limit = limits[number - 1];
      if (!limit) return undefined;
      if (waitMs >= 0) return { ...limit, waitMs };
      const key = this.keyOf(tenantId, limit.bucket);
      const uses = (await history(limit.bucket)).flatMap((use) => [use.at, use.ticket]);
      await this.redis.commands
        .multi()
        .call('ZADD', [key, 'NX', '+inf', 'known', ...uses])
        .pexpire(key, HOUR_MS)
        .exec();
    }
  }

  async giveBack(tenantId: string, limits: RollingLimit[], ticket: string): Promise<void> {
    await Promise.all(
      limits.map(({ bucket }) => this.redis.commands.zrem(this.keyOf(tenantId, bucket), ticket)),
    );
  }

  private keyOf(tenantId: string, bucket: string): string {
    return this.redis.key(`limit:${tenantId}:${bucket}`);
  }
}
