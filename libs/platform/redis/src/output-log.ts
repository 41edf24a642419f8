import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { outputChunkSchema, parseStored, type OutputChunk } from '#shared/contracts';
import { Bus, type Topic } from './bus.js';
import { RedisConnection } from './connection.js';

export const KEEP_OUTPUT_SECONDS = 300;
const GREW: Topic<string> = { name: 'output', schema: z.string() };

/** The output of running calls, kept briefly so that a late listener reads it from the start. */
@Injectable()
export class OutputLog {
  private readonly unremoved = new Set<string>();

  constructor(
    private readonly redis: RedisConnection,
    private readonly bus: Bus,
  ) {}

  async append(callId: string, chunks: OutputChunk[]): Promise<void> {
    const key = this.redis.key(`output:${callId}`);
    const commands = this.redis.commands.multi();
    for (const chunk of chunks) commands.xadd(key, '*', 'chunk', JSON.stringify(chunk));
    await commands.expire(key, KEEP_OUTPUT_SECONDS).exec();
    this.bus.publish(GREW, callId);
  }

  /** Ids go on rising when a quiet call's log has expired and begins again, as positions would not. */
  async read(callId: string, afterId = '0'): Promise<{ id: string; chunk: OutputChunk }[]> {
    const entries = await this.redis.commands.xrange(this.redis.key(`output:${callId}`), `(${afterId}`, '+');
    return entries.map(([id, [, json = '']]) => ({ id, chunk: parseStored(outputChunkSchema, json) }));
  }

  /** A log that cannot be removed now is left for `retryRemovals`. */
  async remove(callId: string): Promise<void> {
    try {
      await this.redis.commands.del(this.redis.key(`output:${callId}`));
      this.unremoved.delete(callId);
    } catch (error) {
      this.unremoved.add(callId);
      throw error;
    }
  }

  async retryRemovals(): Promise<void> {
    for (const callId of this.unremoved) await this.remove(callId);
  }

  onGrowth(listener: (callId: string) => void): void {
    this.bus.subscribe(GREW, listener);
  }
}
