import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Api } from '../support/api.js';
import { containersLabelled, dockerClient, hasDocker } from '../support/sandbox-drivers.js';
import { until } from '../support/until.js';
import { LEASE_MS, type Deployment, type Replica } from './deployment.js';
import type { Ledger } from './ledger.js';
import type { Link } from './tcp-proxy.js';
import type { Pick } from './options.js';
import type { Outside } from './servers.js';

export interface Scene extends Deployment {
  outside: Outside;
  ledger: Ledger;
  pick: Pick;
  probe: Api;
}

type Store = 'postgres' | 'redis';

function pickReplica({ replicas, pick }: Scene, kind: Replica['kind']) {
  const victims = replicas.filter((replica) => replica.kind === kind);
  return victims[pick(victims.length)]!;
}

/** Sometimes less than a lease, and sometimes more. */
const pickDuration = ({ pick }: Scene) => pick(2 * LEASE_MS);

const awaitRecovery = ({ probe }: Scene) =>
  until(async () => (await probe.call('datetime')).status === 'succeeded');

async function kill(scene: Scene, kind: Replica['kind']) {
  const victim = pickReplica(scene, kind);
  await victim.process.stop('SIGKILL');
  await scene.relaunch(victim);
}

async function freeze(scene: Scene, kind: Replica['kind']) {
  const { child } = pickReplica(scene, kind).process;
  child.kill('SIGSTOP');
  await sleep(pickDuration(scene));
  child.kill('SIGCONT');
}

async function crash(scene: Scene, store: Store) {
  const { stores, probe, ledger, pick } = scene;
  // SIGQUIT is a crash to Postgres: it writes nothing more, and recovers from its log.
  if (store === 'postgres')
    process.kill(parseInt(readFileSync(join(stores.folder, 'postgres/postmaster.pid'), 'utf8')), 'SIGQUIT');
  await stores[store].stop();
  for (let count = 3 + pick(5); count > 0; count--) {
    await sleep(200);
    const startedAt = performance.now();
    const { status } = await probe.send('POST', '/v1/calls', { tool: 'datetime', waitMs: 0 });
    const ms = performance.now() - startedAt;
    if (status !== 503 || ms > 2000)
      ledger.report('answers other than a 503 within 2 s while a store was down', { store, status, ms });
  }
  await stores.restart(store);
  await awaitRecovery(scene);
}

/** In one zone, or in both. */
async function breakLinks(scene: Scene, store: Store, harm: (link: Link, ms: number) => Promise<void>) {
  const [spared, ms] = [scene.pick(scene.zones.length + 1), pickDuration(scene)];
  await Promise.all(scene.zones.filter((_, index) => index !== spared).map((zone) => harm(zone[store], ms)));
  await awaitRecovery(scene);
}

const listLinkFaults = (name: string, store: Store): typeof FAULTS => ({
  [`${name} link cut`]: (scene) => breakLinks(scene, store, (link, ms) => link.cut(ms)),
  [`${name} link silent`]: (scene) => breakLinks(scene, store, (link, ms) => link.silence(ms)),
  [`${name} link delayed`]: (scene) =>
    breakLinks(scene, store, (link, ms) => link.delay(ms, 20 + scene.pick(400))),
});

async function restartInTurn({ replicas, relaunch }: Scene) {
  for (const replica of replicas) {
    await replica.process.stop();
    await relaunch(replica);
  }
}

/** As `docker compose up` does with new images, the stores' included. */
async function restartAtOnce({ replicas, relaunch, stores }: Scene) {
  await Promise.all(replicas.map(({ process }) => process.stop()));
  for (const store of ['postgres', 'redis'] as const) {
    await stores[store].stop();
    await stores.restart(store);
  }
  await Promise.all(replicas.map(relaunch));
}

async function killSandboxes({ stack, replicas }: Scene) {
  if (hasDocker) {
    const docker = await dockerClient();
    const containers = await containersLabelled(await stack.engineLabel());
    await Promise.allSettled(containers.map(({ Id }) => docker.getContainer(Id).kill()));
    return;
  }
  // Under bubblewrap, a worker's children are its sandboxes.
  const children = replicas
    .filter(({ kind }) => kind === 'worker')
    .flatMap(
      ({ process: { child } }) =>
        readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8').match(/\d+/g) ?? [],
    );
  await Promise.allSettled(children.map(async (pid) => process.kill(Number(pid), 'SIGKILL')));
}

/** Each breaks something, and puts back whatever an operator's supervisor would. */
export const FAULTS: Record<string, (scene: Scene) => Promise<void> | void> = {
  'worker killed': (scene) => kill(scene, 'worker'),
  'gateway killed': (scene) => kill(scene, 'gateway'),
  'worker frozen': (scene) => freeze(scene, 'worker'),
  'gateway frozen': (scene) => freeze(scene, 'gateway'),
  'Redis restarted empty': (scene) => crash(scene, 'redis'),
  'Postgres crashed': (scene) => crash(scene, 'postgres'),
  ...listLinkFaults('Postgres', 'postgres'),
  ...listLinkFaults('Redis', 'redis'),
  'sandboxes killed': killSandboxes,
  'outside servers restarted': ({ outside }) => outside.restart(),
  'upgrade in turn': restartInTurn,
  'upgrade at once': restartAtOnce,
};
