import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { RedisConnection } from '#platform/redis';
import { logLevelSchema, type LogLevel } from '#shared/contracts';
import type { McpCaller } from './caller.js';

const KEEP_SECONDS = 7 * 24 * 3600;
/** Clients choose their session ids, so a key's levels are forgotten together past this number. */
const MAX_PER_KEY = 1000;

/** A 2025 client sets its log level once, and any gateway may get its calls. */
@Injectable()
export class LogLevels {
  constructor(private readonly redis: RedisConnection) {}

  async set(caller: McpCaller, level: LogLevel): Promise<void> {
    if (!caller.connection) return;
    const { commands } = this.redis;
    const key = this.toKey(caller);
    this.redis.assertReady();
    if ((await commands.hlen(key)) >= MAX_PER_KEY) await commands.del(key);
    await commands
      .multi()
      .hset(key, hash('sha256', caller.connection), level)
      .expire(key, KEEP_SECONDS)
      .exec();
  }

  /** Undefined while Redis is down too, since a call does not depend on its log messages. */
  async find(caller: McpCaller): Promise<LogLevel | undefined> {
    if (!caller.connection) return undefined;
    try {
      const level = await this.redis.commands.hget(this.toKey(caller), hash('sha256', caller.connection));
      return logLevelSchema.safeParse(level).data;
    } catch {
      return undefined;
    }
  }

  private toKey({ principal }: McpCaller): string {
    return this.redis.key(`mcp-log-levels:${principal.keyId}`);
  }
}
