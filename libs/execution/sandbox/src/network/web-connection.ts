import { Duplex } from 'node:stream';
import { MIB } from '#shared/contracts';
import type { Channel } from '../channel.js';

/** An honest guest waits for each piece to be taken, so it never has this much waiting. */
const MAX_WAITING_BYTES = MIB;

/** One connection from a sandbox to the web proxy. */
export class WebConnection extends Duplex {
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

  disconnect(): void {
    this.destroy();
  }

  override _read(): void {
    this.onTaken?.();
  }

  override _write(bytes: Buffer, _: unknown, done: (error?: Error) => void): void {
    this.channel
      .requestVoid('relay.send', { connection: this.connection, data: bytes.toString('base64') })
      .then(() => done(), done);
  }

  override _final(done: () => void): void {
    done();
    this.destroy();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.onTaken?.();
    // A reply with no length ends with its connection, so only a reset shows that it was cut.
    const reset = error !== null || !this.writableEnded;
    this.channel.requestVoid('relay.close', { connection: this.connection, reset }).catch(() => undefined);
    done(error);
  }
}
