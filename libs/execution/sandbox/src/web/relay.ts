import { Duplex } from 'node:stream';
import { z } from 'zod';
import { MIB } from '#shared/contracts';
import type { Channel } from '../channel.js';
import type { WebAccess } from './web-access.js';

const MAX_CONNECTIONS = 128;
/** An honest guest waits for each piece to be taken, so it never has this much waiting. */
const MAX_WAITING_BYTES = MIB;

const connectionSchema = z.object({ connection: z.int() });

/** One connection to the guest's proxy port. */
class Connection extends Duplex {
  private onTaken?: () => void;

  constructor(
    private readonly channel: Channel,
    private readonly connection: number,
  ) {
    super();
    this.on('error', () => undefined);
  }

  /** Resolves when there is room for more. */
  async receive(bytes: Buffer): Promise<void> {
    if (this.readableLength > MAX_WAITING_BYTES) this.destroy();
    if (this.destroyed) return;
    await new Promise<void>((resolve) => {
      this.onTaken = resolve;
      if (this.push(bytes)) resolve();
    });
  }

  override _read(): void {
    this.onTaken?.();
  }

  override _write(bytes: Buffer, _: unknown, done: (error?: Error) => void): void {
    this.channel
      .tell('relay.send', { connection: this.connection, data: bytes.toString('base64') })
      .then(() => done(), done);
  }

  override _final(done: () => void): void {
    done();
    this.destroy();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.onTaken?.();
    this.channel.tell('relay.close', { connection: this.connection }).catch(() => undefined);
    done(error);
  }
}

/** Passes a sandbox's proxy connections to the current use, and closes them when that use ends. */
export class Relay {
  private web?: WebAccess;
  private readonly open = new Map<number, Connection>();

  constructor(channel: Channel) {
    channel.on('connect', connectionSchema, ({ connection: id }) => {
      const connection = new Connection(channel, id);
      if (!this.web || this.open.size >= MAX_CONNECTIONS || this.open.has(id)) {
        connection.destroy();
        return;
      }
      this.open.set(
        id,
        connection.on('close', () => this.open.delete(id)),
      );
      this.web.accept(connection);
    });
    channel.on('receive', connectionSchema.extend({ data: z.string() }), ({ connection, data }) =>
      this.open.get(connection)?.receive(Buffer.from(data, 'base64')),
    );
    channel.on('disconnect', connectionSchema, ({ connection }) => void this.open.get(connection)?.destroy());
  }

  serve(web: WebAccess | undefined): void {
    for (const connection of this.open.values()) connection.destroy();
    this.web = web;
  }
}
