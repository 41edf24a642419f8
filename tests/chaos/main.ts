// npm run chaos [-- --seed 1 --calls 10000 --seconds 0 --rounds 1 --connections 24 --gap 1 --faults PATTERN]
import { setTimeout as sleep } from 'node:timers/promises';
import { startStores } from '../support/stores.js';
import { until } from '../support/until.js';
import { checkChains, checkRecords, checkSecrets, checkShutdown, toFinding } from './checks.js';
import { Client, openPools } from './client.js';
import { deploy } from './deployment.js';
import { FAULTS, type Scene } from './faults.js';
import { Ledger } from './ledger.js';
import { options, seeded } from './options.js';
import { startOutside } from './servers.js';
import { createTenants } from './tenants.js';
import { listWorkloads, type Workload } from './workloads.js';

/** How long calls may take to end after the last fault, and how long the run may go without one ending. */
const PATIENCE_MS = 90_000;

const faultNames = Object.keys(FAULTS).filter((name) => options.faults.test(name));
if (faultNames.length === 0) throw new Error(`--faults matches none of: ${Object.keys(FAULTS).join(', ')}.`);

const stores = await startStores();
const ledger = new Ledger(stores.folder);
const outside = await startOutside(ledger);
const deployment = await deploy(stores, ledger);
const { stack } = deployment;
const tenants = await createTenants(stack, outside);
const scene: Scene = { ...deployment, outside, ledger, pick: seeded('faults'), probe: await stack.tenant() };
const pools = openPools(deployment.urls);
const workloads = listWorkloads(tenants, outside, ledger);

const startedAt = Date.now();
const elapsed = () => (Date.now() - startedAt) / 1000;
const ending = new AbortController();
const busy = new Set<Workload>();
let lastStepAt = startedAt;

function printProgress(event: string) {
  const { accepted, effects } = ledger;
  const rate = Math.round(accepted.count / Math.max(elapsed(), 1));
  console.error(
    `${elapsed().toFixed(0).padStart(4)} s, ${accepted.count} calls (${rate}/s), ${effects.count} effects: ${event}`,
  );
}

async function repeat(workload: Workload, number: number) {
  const { kind, caller, pauseMs } = workload;
  const client = new Client(pools, ledger, kind, caller.key, seeded(`client ${number}`));
  busy.add(workload);
  for (let count = 0; !ending.signal.aborted; count++) {
    await workload.step(client, `${kind}-${number}-${count}`);
    lastStepAt = Date.now();
    if (pauseMs) await sleep(client.pick(2 * pauseMs), undefined, ending).catch(() => undefined);
  }
  busy.delete(workload);
}

/** Every round has each fault once, in a new order. Gives the faults' names, and the error that ended the run early. */
async function injectFaults() {
  const done: string[] = [];
  const left: string[] = [];
  try {
    // So that there is state to lose, and even a short run shows that each kind works.
    await until(() => workloads.every(({ kind }) => ledger.successes.has(kind)), PATIENCE_MS);
    const endSeconds = elapsed() + options.seconds;
    while (
      elapsed() < endSeconds ||
      ledger.accepted.count < options.calls ||
      done.length < options.rounds * faultNames.length
    ) {
      await sleep(options.gapMs / 2 + scene.pick(options.gapMs + 1));
      if (Date.now() - lastStepAt > PATIENCE_MS) throw new Error('Calls no longer end.');
      if (left.length === 0) left.push(...faultNames);
      const [name] = left.splice(scene.pick(left.length), 1) as [string];
      printProgress(name);
      done.push(name);
      await FAULTS[name]!(scene);
    }
    return { done, errors: [] };
  } catch (error) {
    console.error(error);
    return { done, errors: [`${done.at(-1) ?? 'Before any fault'}: ${String(error)}`] };
  }
}

workloads.forEach((workload, number) => void repeat(workload, number));
const { done, errors } = await injectFaults();
ending.abort();
printProgress('waiting for the last calls');
const isIdle = async () =>
  busy.size === 0 && (await stack.sql('SELECT FROM calls WHERE finished_at IS NULL LIMIT 1')).length === 0;
await until(isIdle, PATIENCE_MS).catch(() => undefined);
const seconds = elapsed();

printProgress('checking');
const findings = {
  'faults with no recovery': toFinding(errors),
  'clients left waiting': toFinding([...busy].map(({ kind }) => kind)),
  ...(await checkChains([...tenants.all, stack.operator])),
  ...(await checkShutdown(stack)),
  ...(await ledger.copyTo(stack).then(() => checkRecords(stack))),
  ...(await checkSecrets(stack)),
  ...Object.fromEntries(ledger.violations),
};
const endings = await stack.sql(
  `SELECT concat_ws(' ', status, CASE WHEN status = 'failed' THEN tool || ' ' || (result::json #>> '{error,code}') END) AS name, count(*)
   FROM calls GROUP BY 1 ORDER BY 2 DESC`,
);
printProgress('checked');

const tally = (counts: Iterable<[string, number]>) =>
  Array.from(counts, ([name, count]) => `${count} ${name}`).join(', ');
console.log(
  `Seed ${options.seed}: ${ledger.accepted.count} calls and ${ledger.effects.count} effects in ${seconds.toFixed(0)} s`,
);
console.log(`Stored, with programs' calls: ${tally(endings.map(({ name, count }) => [name, count]))}`);
console.log(`Successes: ${tally(ledger.successes)}`);
console.log(
  `Faults: ${tally([...Map.groupBy(done, (name) => name)].map(([name, { length }]) => [name, length]))}`,
);
for (const [name, { count, examples }] of Object.entries(findings))
  console.log([`${count} ${name}`, ...examples].join('\n    '));

const hasFailed = Object.values(findings).some(({ count }) => count > 0);
await stack.stop();
if (hasFailed) {
  await Promise.all([stores.postgres.stop(), stores.redis.stop()]);
  console.log(`The database, the log and the ledger are kept in ${stores.folder}.`);
} else await stores.stop();
process.exit(hasFailed ? 1 : 0);
