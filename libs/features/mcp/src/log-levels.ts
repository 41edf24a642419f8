import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Caches, RedisConnection, type Cache } from '#platform/redis';
import { logLevelSchema, type LogLevel } from '#shared/contracts';
import type { McpCaller } from './caller.js';

const KEEP_SECONDS = 7 * 24 * 3600;
/** Clients choose their session ids, so a key's levels are forgotten together past this number. */
const MAX_PER_KEY = 1000;

const toCacheKey = (keyId: string, connection: string): string => `${keyId} ${hash('sha256', connection)}`;

/** A 2025 client sets its log level once, and any gateway may get its calls. */
@Injectable()
export class LogLevels {
  private readonly levels: Cache<LogLevel | undefined>;

  constructor(
    private readonly redis: RedisConnection,
    caches: Caches,
  ) {
    this.levels = caches.create('mcp-log-levels', async (cacheKey) => {
      const [keyId = '', field = ''] = cacheKey.split(' ');
      return logLevelSchema.safeParse(await redis.commands.hget(this.toRedisKey(keyId), field)).data;
    });
  }

  async set({ principal, connection }: McpCaller, level: LogLevel): Promise<void> {
    if (!connection) return;
    const { commands } = this.redis;
    const key = this.toRedisKey(principal.keyId);
    this.redis.assertReady();
    if ((await commands.hlen(key)) >= MAX_PER_KEY) await commands.del(key);
    await commands.multi().hset(key, hash('sha256', connection), level).expire(key, KEEP_SECONDS).exec();
    this.levels.invalidate(toCacheKey(principal.keyId, connection));
  }

  /** Undefined while Redis is down too, since a call does not depend on its log messages. */
  async find({ principal, connection }: McpCaller): Promise<LogLevel | undefined> {
    if (!connection) return undefined;
    return this.levels.get(toCacheKey(principal.keyId, connection)).catch(() => undefined);
  }

  private toRedisKey(keyId: string): string {
    return this.redis.key(`mcp-log-levels:${keyId}`);
  }
}
