// npm run bench [-- throughput peer cli credentials sandbox mcp programs fairness noisy install memory files tcp size cluster]
import { cpus } from 'node:os';
import type { Stack } from '../support/stack.js';
import { startStores, type Stores } from '../support/stores.js';
import { cli } from './cli.js';
import { cluster } from './cluster.js';
import { credentials } from './credentials.js';
import { files } from './files.js';
import { timed } from './load.js';
import { memory } from './memory.js';
import { noisy } from './noisy-neighbour.js';
import { peer } from './context-forge-comparison.js';
import { startProduct } from './product.js';
import { programs } from './programs.js';
import { size } from './large-database.js';
import { fairness, install, mcp, sandbox, throughput } from './speed.js';
import { tcp } from './tcp.js';

const named = process.argv.slice(2);
const wanted = ({ name }: { name: string }) => named.length === 0 || named.includes(name);
console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}`);

async function run<Args extends unknown[]>(part: (...args: Args) => Promise<unknown>, ...args: Args) {
  const ms = await timed(() => part(...args));
  console.log(`\nThe part "${part.name}" took ${Math.round(ms / 1000)} s.`);
}

const stores = await startStores();
try {
  const speeds = [
    throughput,
    peer,
    cli,
    credentials,
    sandbox,
    mcp,
    programs,
    fairness,
    noisy,
    install,
  ].filter(wanted);
  if (speeds.length > 0) {
    const stack = await startProduct();
    await stack.waitForSandboxStatus();
    for (const part of speeds) await run<[Stack, Stores]>(part, stack, stores);
    await stack.stop();
  }
  for (const part of [memory, files, tcp, size].filter(wanted)) await run(part);
  if (named.includes('cluster')) await run(cluster);
} finally {
  await stores.stop();
}
process.exit();
