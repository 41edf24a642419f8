// npm run bench [-- throughput credentials sandbox mcp programs fairness noisy install memory files tcp size cluster]
import { cpus } from 'node:os';
import { startStores } from '../support/stores.js';
import { cluster } from './cluster.js';
import { credentials } from './credentials.js';
import { files } from './files.js';
import { noisy } from './noisy.js';
import { startProduct } from './product.js';
import { programs } from './programs.js';
import { memory, size } from './size.js';
import { fairness, install, mcp, sandbox, throughput } from './speed.js';
import { tcp } from './tcp.js';

const named = process.argv.slice(2);
const wanted = ({ name }: { name: string }) => named.length === 0 || named.includes(name);
console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}`);

const stores = await startStores();
try {
  const speeds = [throughput, credentials, sandbox, mcp, programs, fairness, noisy, install].filter(wanted);
  if (speeds.length > 0) {
    const stack = await startProduct();
    await stack.sandboxSettled();
    for (const part of speeds) await part(stack, stores);
    await stack.stop();
  }
  for (const part of [memory, files, tcp, size].filter(wanted)) await part();
  if (named.includes('cluster')) await cluster();
} finally {
  await stores.stop();
}
process.exit();
