import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** Above the length of anything that `watch` looks for, which may span two chunks. */
const OVERLAP_BYTES = 64;

export type Link = Awaited<ReturnType<typeof startLink>>;

/** A TCP proxy on loopback to a store's socket. `watch` sees all that is sent to the store. */
export async function startLink(path: string, watch?: (bytes: Buffer) => void) {
  const sockets = new Set<Socket>();
  let state: 'open' | 'cut' | 'silent' = 'open';
  let delayMs = 0;

  function pass(from: Socket, to: Socket) {
    let delayed: Promise<unknown> | undefined;
    const inOrder = (step: () => unknown) => {
      if (state === 'silent') return;
      if (!delayMs && !delayed) return void step();
      const mine = Promise.all([delayed, sleep(delayMs)]).then(() => {
        if (delayed === mine) delayed = undefined;
        step();
      });
      delayed = mine;
    };
    sockets.add(from);
    from.on('error', () => undefined);
    from.on('data', (chunk) => inOrder(() => to.write(chunk)));
    from.on('close', () => {
      sockets.delete(from);
      inOrder(() => to.destroySoon());
    });
  }

  const server = createServer({ noDelay: true }, (client) => {
    if (state === 'cut') return void client.resetAndDestroy();
    const store = connect(path);
    pass(client, store);
    pass(store, client);
    let tail: Buffer = Buffer.alloc(0);
    if (watch)
      client.on('data', (chunk: Buffer) => {
        const bytes = Buffer.concat([tail, chunk]);
        watch(bytes);
        tail = bytes.subarray(-OVERLAP_BYTES);
      });
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const dropConnections = () => sockets.forEach((socket) => socket.destroy());

  return {
    port: (server.address() as AddressInfo).port,
    /** Closes every connection, and refuses new ones. */
    async cut(ms: number) {
      state = 'cut';
      dropConnections();
      await sleep(ms);
      state = 'open';
    },
    /** Loses whatever either side sends, and tells neither until the end. */
    async silence(ms: number) {
      state = 'silent';
      await sleep(ms);
      state = 'open';
      dropConnections();
    },
    async delay(ms: number, eachWayMs: number) {
      delayMs = eachWayMs;
      await sleep(ms);
      delayMs = 0;
    },
  };
}
