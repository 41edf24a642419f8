import { once } from 'node:events';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Queue, Worker, type Processor } from 'bullmq';
import type { Redis, RedisOptions } from 'ioredis';
import type { z } from 'zod';
import { Config, required } from '#platform/config';
import { Problem } from '#shared/contracts';
import { Lifecycle } from '#platform/process';
import { log } from '#platform/telemetry';
import { assertOneServer, openRedis } from './client.js';

const RECONNECT_MS = 250;
const WARN_AGAIN_MS = 10_000;

/** ioredis throws these as plain errors, with no type or code. */
const OUTAGE_TEXT = /Stream isn't writeable|Connection is closed|Command timed out/;

export function isRedisOutage(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return error.name === 'MaxRetriesPerRequestError' || OUTAGE_TEXT.test(error.message);
}

/** Makes every Redis connection, queue and queue worker, so that all have the same settings. */
@Injectable()
export class RedisConnection implements OnModuleInit {
  /** Fails at once in an outage, so that no request hangs. */
  readonly commands: Redis;
  private readonly queues = new Map<string, Queue>();
  private readonly warnedAt = new Map<string, number>();

  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
  ) {
    this.commands = this.open({ enableOfflineQueue: false, maxRetriesPerRequest: 0, commandTimeout: 3000 });
  }

  async onModuleInit(): Promise<void> {
    if (this.commands.status !== 'ready') await once(this.commands, 'ready');
    await assertOneServer(this.commands, this.config.redisPrefix);
  }

  key(name: string): string {
    return `${this.config.redisPrefix}:${name}`;
  }

  /** Every connection reports an outage four times a second, so a message is repeated only now and then. */
  warn(err: unknown, message: string): void {
    if (this.lifecycle.stopping.aborted || Date.now() - (this.warnedAt.get(message) ?? 0) < WARN_AGAIN_MS)
      return;
    this.warnedAt.set(message, Date.now());
    log.warn({ err }, message);
  }

  assertReady(): void {
    if (this.commands.status !== 'ready') {
      throw new Problem('unavailable', 'Redis cannot be reached. Try again shortly.', { retryAfter: 1 });
    }
  }

  open(options: RedisOptions): Redis {
    const client = openRedis(required(this.config, 'redisUrl'), {
      retryStrategy: () => RECONNECT_MS,
      ...options,
    });
    client.on('error', (err) => this.warn(err, 'Redis connection error'));
    this.lifecycle.onStop('stores', () => client.disconnect());
    return client;
  }

  queue<Data>(name: string): Queue<Data> {
    let queue = this.queues.get(name);
    if (!queue) {
      queue = new Queue(name, {
        connection: this.commands,
        prefix: this.config.redisPrefix,
        defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
        streams: { events: { maxLen: 100 } },
        skipVersionCheck: true,
      });
      queue.on('error', (err) => this.warn(err, 'queue error'));
      this.queues.set(name, queue);
    }
    return queue as Queue<Data>;
  }

  /** Takes jobs from a queue until the process begins to stop. A job that does not fit the schema is dropped. */
  consume<Data>(
    name: string,
    schema: z.ZodType<Data>,
    concurrency: number,
    processor: Processor<Data>,
  ): void {
    const processIfValid: Processor<Data> = async (job, token) => {
      const { error } = schema.safeParse(job.data);
      if (error) this.warn(error, 'malformed job dropped');
      else await processor(job, token);
    };
    const worker = new Worker<Data>(name, processIfValid, {
      connection: this.open({ maxRetriesPerRequest: null }),
      prefix: this.config.redisPrefix,
      concurrency,
      runRetryDelay: RECONNECT_MS,
    });
    worker.on('error', (err) => this.warn(err, 'queue worker error'));
    // The drain waits for the work itself; closing a queue worker can hang while Redis is down.
    this.lifecycle.onStop('intake', () => void worker.close().catch(() => undefined));
  }
}
