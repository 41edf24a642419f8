import { promisify } from 'node:util';
import type { Channel } from '../channel.js';
import type { TcpAccess, TcpRoute } from './tcp-access.js';

/** How long the peer gets to read what was sent before the connection closed. */
const LINGER_MS = 5000;

/** Joins a program's socket to a peer's. One piece is under way in each direction, so memory stays flat. */
export class TcpConnection {
  private use?: { access: TcpAccess; isGranted: boolean };
  private change = Promise.withResolvers<undefined>();
  private isReceiving = false;
  private isClosed = false;

  constructor(
    private readonly channel: Channel,
    private readonly connection: number,
    private readonly route: TcpRoute,
    private readonly onClose: () => void,
  ) {
    this.passToGuest().then(
      () => this.destroy({ reset: false }),
      () => this.destroy(),
    );
  }

  /** Between uses, and in a use that does not grant the address, what the peer sends is left waiting. */
  serve(access: TcpAccess | undefined): void {
    if (this.route.socket.writableEnded) this.destroy();
    else this.use = access && { access, isGranted: access.grants(this.route) };
    this.announceChange();
  }

  /** Writing in a use that does not grant the address ends the connection, so that the program does not hang. */
  async receive(bytes: Buffer): Promise<void> {
    const { socket, destination } = this.route;
    // An honest guest waits for each piece to be taken.
    if (this.isReceiving) this.destroy();
    this.isReceiving = true;
    while (!this.use && !this.isClosed) await this.change.promise;
    if (!this.use?.isGranted) {
      this.use?.access.recordBlocked(destination);
      this.destroy();
      return;
    }
    this.use.access.recordContact(destination);
    await promisify<Buffer>(socket.write.bind(socket))(bytes).catch(() => this.destroy());
    this.isReceiving = false;
  }

  /** The program has finished writing, and may still read. */
  disconnect(): void {
    if (this.use?.isGranted) this.route.socket.end();
    else this.destroy();
  }

  /** By default the program gets a reset, so that a stream which was cut does not read as complete. */
  destroy({ reset = true } = {}): void {
    if (this.isClosed) return;
    [this.isClosed, this.use] = [true, undefined];
    this.announceChange();
    this.onClose();
    this.channel.requestVoid('relay.close', { connection: this.connection, reset }).catch(() => undefined);
    const socket = this.route.socket.end().unref();
    if (!socket.destroyed) setTimeout(() => socket.destroy(), LINGER_MS).unref();
  }

  private async passToGuest(): Promise<void> {
    const { socket, destination } = this.route;
    for await (const bytes of socket as AsyncIterable<Buffer>) {
      while (!this.use?.isGranted && !this.isClosed) await this.change.promise;
      if (!this.use) continue;
      this.use.access.recordContact(destination);
      await this.channel.requestVoid('relay.send', {
        connection: this.connection,
        data: bytes.toString('base64'),
      });
    }
  }

  private announceChange(): void {
    this.change.resolve(undefined);
    this.change = Promise.withResolvers();
  }
}
