import { Injectable } from '@nestjs/common';
import type { OutputChunk } from '#contracts';
import { Bus, type Topic } from './bus.js';
import { RedisConnection } from './connection.js';

const KEEP_SECONDS = 300;
const GREW: Topic<string> = { name: 'output' };

/** The output of running calls, kept briefly so that a late listener reads it from the start. */
@Injectable()
export class OutputLog {
  constructor(
    private readonly redis: RedisConnection,
    private readonly bus: Bus,
  ) {}

  async append(callId: string, chunks: OutputChunk[]): Promise<void> {
    const key = this.redis.key(`output:${callId}`);
    const lines = chunks.map((chunk) => JSON.stringify(chunk));
    await this.redis.commands
      .multi()
      .rpush(key, ...lines)
      .expire(key, KEEP_SECONDS)
      .exec();
    this.bus.publish(GREW, callId);
  }

  async read(callId: string, from: number): Promise<OutputChunk[]> {
    const lines = await this.redis.commands.lrange(this.redis.key(`output:${callId}`), from, -1);
    return lines.map((line) => JSON.parse(line) as OutputChunk);
  }

  onGrowth(callId: string, listener: () => void): () => void {
    return this.bus.subscribe(GREW, (id) => {
      if (id === callId) listener();
    });
  }
}
