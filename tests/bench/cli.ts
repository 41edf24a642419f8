import assert from 'node:assert';
import { execFile } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import type { Stack } from '../support/stack.js';
import type { Stores } from '../support/stores.js';
import { heading, report, takeTurns, timed } from './load.js';
import { newAgent } from './product.js';

/** The package's files, outside the clone. In a clone the launcher first looks for changed sources. */
function copyPackage(folder: string) {
  const { files, bin } = JSON.parse(readFileSync('package.json', 'utf8'));
  for (const path of ['package.json', ...files]) cpSync(path, join(folder, path), { recursive: true });
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'));
  return join(folder, bin.skillyard);
}

export async function cli(stack: Stack, { folder }: Stores) {
  const { agent } = await newAgent(stack);
  const launcher = copyPackage(join(folder, 'package'));
  // No other variable is passed on. NODE_EXTRA_CA_CERTS, for one, would slow the bare start and flatter the ratio.
  const env = { HOME: folder, SKILLYARD_URL: agent.url, SKILLYARD_KEY: agent.key };
  const node = (...args: string[]) => promisify(execFile)(process.execPath, args, { env });
  const call = async () =>
    assert.match((await node(launcher, 'call', 'calculate', 'expression=6 * 7')).stdout, /= 42\n$/);
  const firstMs = await timed(call);
  const [ms, bareMs] = await takeTurns(21, [() => timed(call), () => timed(() => node('-e', '0'))]);
  heading('The command line, whole process', 'Work', 'Skillyard, ms', '`node -e 0`, ms', 'Ratio', 'Target');
  report('`skillyard call calculate`', ms, bareMs, ms / bareMs, '4 or less');
  report('Its first run, which fills the compile cache', firstMs, bareMs, firstMs / bareMs, '');
}
