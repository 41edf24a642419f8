import { Injectable } from '@nestjs/common';
import { HOUR_MS } from '#shared/contracts';
import { RedisConnection } from './connection.js';

export interface RollingLimit {
  bucket: string;
  /** How many uses the window may hold. */
  allowance: number;
  windowMs: number;
}

export interface LimitEntry {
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
  local allowance, window = tonumber(ARGV[2 * i]), tonumber(ARGV[2 * i + 1])
  redis.call('ZREMRANGEBYSCORE', key, '-inf', now - window)
  local over = redis.call('ZCARD', key) - 1 - allowance
  if over >= 0 and not redis.call('ZSCORE', key, ARGV[1]) then
    return {i, redis.call('ZRANGE', key, over, over, 'WITHSCORES')[2] + window - now}
  end
end
for i, key in ipairs(KEYS) do
  redis.call('ZADD', key, 'NX', now, ARGV[1])
  redis.call('PEXPIRE', key, math.max(ARGV[2 * i + 1], ${HOUR_MS}))
end
return {0, 0}`;

/** Limits over a rolling window that are exact across processes. */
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
    history: (limit: RollingLimit) => Promise<LimitEntry[]>,
  ): Promise<(RollingLimit & { waitMs: number }) | undefined> {
    const keys = limits.map(({ bucket }) => this.bucketKey(tenantId, bucket));
    const terms = limits.flatMap(({ allowance, windowMs }) => [allowance, windowMs]);
    for (;;) {
      const reply = await this.redis.commands.eval(TAKE, keys.length, ...keys, ticket, ...terms);
      const [number, waitMs] = reply as [number, number];
      const limit = limits[number - 1];
      if (!limit) return undefined;
      if (waitMs >= 0) return { ...limit, waitMs };
      const key = this.bucketKey(tenantId, limit.bucket);
      const uses = (await history(limit)).flatMap((use) => [use.at, use.ticket]);
      await this.redis.commands
        .multi()
        .call('ZADD', [key, 'NX', '+inf', 'known', ...uses])
        .pexpire(key, Math.max(limit.windowMs, HOUR_MS))
        .exec();
    }
  }

  async refund(tenantId: string, limits: RollingLimit[], ticket: string): Promise<void> {
    await Promise.all(
      limits.map(({ bucket }) => this.redis.commands.zrem(this.bucketKey(tenantId, bucket), ticket)),
    );
  }

  private bucketKey(tenantId: string, bucket: string): string {
    return this.redis.key(`limit:${tenantId}:${bucket}`);
  }
}
