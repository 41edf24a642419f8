import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { Injectable } from '@nestjs/common';

const CONNECT_TIMEOUT_MS = 10_000;

/** The machine's resolver and dialer. Tests put their own in its place. */
@Injectable()
export class Network {
  async resolve(host: string): Promise<string[]> {
    return (await lookup(host, { all: true, order: 'ipv4first' })).map(({ address }) => address);
  }

  async dial(address: string, port: number): Promise<Socket> {
    const socket = connect({ host: address, port, noDelay: true });
    try {
      await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }
}
