import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Bus, type Topic } from '#platform/redis';
import type { McpCaller } from './caller.js';

const CANCELLED: Topic<string> = { name: 'mcp-cancelled', schema: z.string() };

const requestKey = ({ principal, connection }: McpCaller, requestId: unknown): string =>
  JSON.stringify([principal.keyId, connection, requestId]);

/** A 2025 client cancels with a request of its own, which may reach another gateway. */
@Injectable()
export class Cancellations {
  private readonly open = new Map<string, AbortController>();

  constructor(private readonly bus: Bus) {
    bus.subscribe(CANCELLED, (key) => this.open.get(key)?.abort());
  }

  announce(caller: McpCaller, requestId: unknown): void {
    if (caller.connection) this.bus.publish(CANCELLED, requestKey(caller, requestId));
  }

  async runCancellable<Result>(
    caller: McpCaller,
    requestId: unknown,
    work: (cancelled: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const key = requestKey(caller, requestId);
    const controller = new AbortController();
    this.open.set(key, controller);
    try {
      return await work(controller.signal);
    } finally {
      this.open.delete(key);
    }
  }
}
