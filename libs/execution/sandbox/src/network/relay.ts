import { z } from 'zod';
import type { Destination } from '#platform/egress';
import type { Channel } from '../channel.js';
import { TcpConnection } from './tcp-connection.js';
import type { NetworkAccess } from './network-access.js';
import { WebConnection } from './web-connection.js';

const MAX_CONNECTIONS = 128;

const connectionSchema = z.object({ connection: z.int() });
const portSchema = z.object({ port: z.int().min(1).max(65_535) });
const openSchema = z.object({
  ...connectionSchema.shape,
  ...portSchema.shape,
  host: z.string().regex(/^[a-z\d_.:-]{1,253}$/),
});

/** Passes a sandbox's connections to the current use. They close with that use, unless they are TCP and kept. */
export class Relay {
  private network?: NetworkAccess;
  private readonly open = new Map<number, WebConnection | TcpConnection>();
  private dialling = 0;
  private hasTcp?: Promise<boolean>;

  constructor(private readonly channel: Channel) {
    channel.on('connect', connectionSchema, ({ connection: id }) => {
      if (this.network && this.hasRoomFor(id)) this.network.accept(this.addWebConnection(id));
      else new WebConnection(channel, id).destroy();
    });
    channel.on('tcp.open', openSchema, ({ connection, ...destination }) =>
      this.dial(connection, destination),
    );
    channel.on('tcp.local', portSchema, ({ port }) => this.network?.tcp.forgetLocalRefusal(port));
    channel.on('receive', connectionSchema.extend({ data: z.string() }), ({ connection, data }) =>
      this.open.get(connection)?.receive(Buffer.from(data, 'base64')),
    );
    channel.on('disconnect', connectionSchema, ({ connection }) => this.open.get(connection)?.disconnect());
    channel.closed.addEventListener('abort', () => this.serve(undefined, false));
  }

  serve(network: NetworkAccess | undefined, keepsConnections: boolean): void {
    for (const connection of this.open.values()) {
      if (keepsConnections && connection instanceof TcpConnection) connection.serve(network?.tcp);
      else connection.destroy();
    }
    this.network = network;
    if (network?.tcp.hasGrants) void this.explainIfUnavailable(network);
  }

  /** Waits for what a program wrote just before it ended, which closing its connections would cut off. */
  async flush(): Promise<void> {
    const isWaiting =
      this.network && this.open.values().some((connection) => connection instanceof TcpConnection);
    if (isWaiting) await this.channel.requestVoid('relay.flush');
  }

  /** Whether the address is now open. */
  private async dial(id: number, destination: Destination): Promise<boolean> {
    const { network } = this;
    if (!network || !this.hasRoomFor(id)) return false;
    this.dialling += 1;
    const route = await network.tcp.open(destination).finally(() => (this.dialling -= 1));
    if (this.network !== network || this.open.has(id)) {
      if (route?.kind === 'tcp') route.socket.destroy();
      return false;
    }
    if (route?.kind === 'web') network.acceptTunnel(this.addWebConnection(id), destination);
    if (route?.kind === 'tcp') {
      const connection = new TcpConnection(this.channel, id, route, () => this.open.delete(id));
      this.open.set(id, connection);
      connection.serve(network.tcp);
    }
    return route !== undefined;
  }

  private hasRoomFor(id: number): boolean {
    return this.open.size + this.dialling < MAX_CONNECTIONS && !this.open.has(id);
  }

  private addWebConnection(id: number): WebConnection {
    const connection = new WebConnection(this.channel, id).on('close', () => this.open.delete(id));
    this.open.set(id, connection);
    return connection;
  }

  private async explainIfUnavailable(network: NetworkAccess): Promise<void> {
    this.hasTcp ??= this.channel.request('tcp.available', {}, z.boolean()).catch(() => true);
    if (!(await this.hasTcp)) network.tcp.refuseAll();
  }
}
