// npm run fuzz [-- --minutes 2 --seed 1 TARGET...]
import { parseArgs } from 'node:util';
import * as fc from 'fast-check';
import { callSyntax } from './calls.js';
import { guestChannel } from './channel.js';
import type { Target } from './inputs.js';
import { mcpImport } from './mcp-import.js';
import { webProxy } from './proxy.js';
import { tenantFile } from './tenant-file.js';

const TARGETS: Record<string, Target> = {
  calls: callSyntax,
  channel: guestChannel,
  proxy: webProxy,
  import: mcpImport,
  tenant: tenantFile,
};
/** No input is much over 100 KB, so only a parser that is not linear takes this long. */
const MAX_CPU_MS = 500;
const INPUTS_PER_SEED = 200;
const SHRINK_MS = 5000;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { minutes: { type: 'string', default: '2' }, seed: { type: 'string', default: '1' } },
});
const [minutes, firstSeed] = [Number(values.minutes), Number(values.seed)];
const names = positionals.length > 0 ? positionals : Object.keys(TARGETS);
if (!(minutes >= 0) || !Number.isInteger(firstSeed) || names.some((name) => !Object.hasOwn(TARGETS, name)))
  throw new Error(`Usage: [--minutes N] [--seed N] [${Object.keys(TARGETS).join('|')}]...`);

/** Each of these would have ended a worker. */
const uncaught: unknown[] = [];
process.on('uncaughtException', (error) => uncaught.push(error));

async function findFault({ check }: Target, input: unknown) {
  const before = process.threadCpuUsage();
  try {
    await check(input);
  } catch (error) {
    uncaught.push(error);
  }
  if (process.threadCpuUsage(before).user > 1000 * MAX_CPU_MS) uncaught.push(new Error('It is too slow.'));
  return uncaught.splice(0)[0] as Error | undefined;
}

/** Goes on after a fault, and shrinks and prints one input for each different fault. */
async function fuzz(name: string, target: Target) {
  const faults = new Set<string>();
  const identify = (error: Error) => `${error.name} ${/\n +at .*/.exec(error.stack ?? '')?.[0]}`;
  const deadline = Date.now() + minutes * 60_000;
  let [seed, inputs] = [firstSeed, 0];
  do {
    let found: { error: Error; input: unknown } | undefined;
    let shrinkUntil = Infinity;
    const property = fc.property(target.input, async (input) => {
      if (Date.now() > shrinkUntil) return true;
      inputs++;
      const error = await findFault(target, input);
      if (!error || faults.has(identify(error))) return true;
      if (!found) shrinkUntil = Date.now() + SHRINK_MS;
      found = { error, input };
      return false;
    });
    await fc.assert(property, { seed, numRuns: INPUTS_PER_SEED }).catch((error: unknown) => {
      if (!found) throw error;
      faults.add(identify(found.error));
      const shown = JSON.stringify(found.input).replace(/(.{1,30}?)\1{50,}/gs, '$1$1…');
      console.log(`${name}, --seed ${seed}: ${shown.slice(0, 2000)}\n${found.error.stack?.slice(0, 800)}\n`);
    });
    seed++;
  } while (Date.now() < deadline);
  console.log(`${name}: ${inputs} inputs, ${faults.size} faults`);
  return faults.size;
}

let faults = 0;
for (const name of names)
  faults += await fuzz(name, TARGETS[name]!).catch((error) => (console.error(error), 1));
process.exit(faults > 0 ? 1 : 0);
