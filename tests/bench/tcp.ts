import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { growthDuring } from './files.js';
import { heading, report } from './load.js';
import { startProduct } from './product.js';

const MEGABYTE = Buffer.alloc(1_000_000);

/** The worker's growth should not depend on the size. The sender is far quicker than the relay. */
export async function tcp() {
  heading('A download through a TCP grant', 'MB', 'Seconds', 'Worker grows, MiB');
  const server = createServer((socket) =>
    socket.once('data', (size) => Readable.from(Array(Number(size)).fill(MEGABYTE)).pipe(socket)),
  );
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const { port } = server.address() as AddressInfo;
  const stack = await startProduct();
  await stack.waitForSandboxStatus();
  const admin = await stack.tenant();
  await admin.ok('PUT', '/v1/policy', {
    rules: [{ tool: 'shell', effect: 'allow', tcp: [`127.0.0.1:${port}`] }],
  });
  const pull = async (size: number) => {
    const command = `exec 3<>/dev/tcp/127.0.0.1/${port}; echo ${size} >&3; wc -c <&3`;
    const { data, output } = await admin.call('shell', { command, timeout: 120 }, { waitMs: 120_000 });
    if (Number(data?.stdout) !== size * MEGABYTE.length) throw new Error(`Not all arrived: ${output}`);
  };
  await pull(1);
  for (const size of [100, 400]) {
    const began = performance.now();
    const growth = await growthDuring([stack.workers[0]!], () => pull(size));
    report(String(size), (performance.now() - began) / 1000, ...growth);
  }
  await stack.stop();
}
