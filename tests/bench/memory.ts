import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { startIssuer } from '../people/issuer.js';
import type { Api } from '../support/api.js';
import { CALCULATE, drive, heading, IDLE_AFTER_MS, report, residentMib } from './load.js';
import { newAgent, startProduct } from './product.js';
import { installStdioServer } from './speed.js';

const ROUNDS = 4;
const CALLS = 25_000;
const PEOPLE = 50;

/** A person's calls, and then a call each to a user's kernel and stdio server. */
async function work(person: Api, owner: Api) {
  await drive(person, CALCULATE, 32, CALLS / 2 / PEOPLE);
  assert.equal((await owner.call('python_exec', { code: '1 + 1', kernel: 'bench' })).output, '2\n');
  assert.match((await owner.call('stdio__pid', {})).output, /^\d+$/);
}

/** An agent makes half of the calls, and people who sign in for the first time make the rest. */
export async function memory() {
  const stack = await startProduct();
  await stack.waitForSandboxStatus();
  const row = (when: string, target = '') =>
    report(when, residentMib(stack.gateways[0]!), residentMib(stack.workers[0]!), target);
  heading('Resident memory', 'When', 'Gateway, MiB', 'Worker, MiB', 'Target');
  row('Just after the start');
  await sleep(IDLE_AFTER_MS);
  row('Idle', 'Each under 250');

  const { admin, agent } = await newAgent(stack, { tier: 'CONTROLLED' });
  await installStdioServer(admin, 'stdio');
  const { person } = await (await startIssuer()).connect(stack, admin);
  const owners = await Promise.all(
    ['a', 'b', 'c'].map((user) => admin.withKey({ maxTier: 'RESTRICTED', user })),
  );
  for (let round = 1; round <= ROUNDS; round++) {
    const signInAndWork = async () => {
      for (let n = 0; n < PEOPLE; n++)
        await work(await person(`p${round}-${n}`, ['staff']), owners[n % owners.length]!);
    };
    await Promise.all([drive(agent, CALCULATE, 32, CALLS / 2), signInAndWork()]);
    row(`After ${(round * CALLS).toLocaleString('en')} calls`, round > 1 ? 'No growth' : '');
  }
  assert.equal((await admin.get('/v1/instances')).items.length, 2 * owners.length);
  assert.equal((await admin.get('/v1/people?limit=1000')).items.length, ROUNDS * PEOPLE);
  await stack.stop();
}
