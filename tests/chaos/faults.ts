import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Api } from '../support/api.js';
import { containersLabelled, engine, hasDocker } from '../support/engine.js';
import type { Stack } from '../support/stack.js';
import type { Stores } from '../support/stores.js';
import { until } from '../support/until.js';

export const LEASE_MS = 3000;

export interface Scene {
  stack: Stack;
  stores: Stores;
  /** Seeded; gives a whole number below `limit`. */
  pick(limit: number): number;
  probe: Api;
  /** How each request fared that was sent while a store was down. */
  refusals: { status: number; ms: number }[];
}

const alive = (services: Stack['workers']) =>
  services.filter(({ child }) => child.exitCode === null && child.signalCode === null);

async function kill({ stack, pick }: Scene, kind: 'gateways' | 'workers') {
  const victims = alive(stack[kind]);
  const victim = victims[pick(victims.length)]!;
  await victim.stop('SIGKILL');
  await (kind === 'workers'
    ? stack.addWorker()
    : stack.addGateway({ SKILLYARD_PORT: new URL(victim.url).port }));
}

/** Sometimes for less than a lease, and sometimes for more. */
async function freeze({ stack, pick }: Scene, kind: 'gateways' | 'workers') {
  const victims = alive(stack[kind]);
  const { child } = victims[pick(victims.length)]!;
  child.kill('SIGSTOP');
  await sleep(pick(2 * LEASE_MS));
  child.kill('SIGCONT');
}

async function outage({ stores, probe, refusals, pick }: Scene, store: 'postgres' | 'redis') {
  // SIGQUIT is a crash to Postgres: it writes nothing more, and recovers from its log.
  if (store === 'postgres')
    process.kill(parseInt(readFileSync(join(stores.folder, 'postgres/postmaster.pid'), 'utf8')), 'SIGQUIT');
  await stores[store].stop();
  for (let count = 3 + pick(5); count > 0; count--) {
    await sleep(200);
    const startedAt = performance.now();
    const { status } = await probe.send('POST', '/v1/calls', { tool: 'datetime', waitMs: 0 });
    refusals.push({ status, ms: performance.now() - startedAt });
  }
  await stores.restart(store);
  await until(async () => (await probe.call('datetime')).status === 'succeeded');
}

async function killSandboxes({ stack }: Scene) {
  const docker = await engine();
  const containers = await containersLabelled(await stack.engineLabel());
  await Promise.allSettled(containers.map(({ Id }) => docker.getContainer(Id).kill()));
}

/** Each breaks something, and puts back whatever an operator's supervisor would. */
export const FAULTS: Record<string, (scene: Scene) => Promise<void>> = {
  'worker killed': (scene) => kill(scene, 'workers'),
  'gateway killed': (scene) => kill(scene, 'gateways'),
  'worker frozen': (scene) => freeze(scene, 'workers'),
  'gateway frozen': (scene) => freeze(scene, 'gateways'),
  'Redis restarted empty': (scene) => outage(scene, 'redis'),
  'Postgres crashed': (scene) => outage(scene, 'postgres'),
  ...(hasDocker && { 'sandboxes killed': killSandboxes }),
};
