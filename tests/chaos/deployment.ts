import { join } from 'node:path';
import type { ServiceProcess } from '../../apps/cli/src/local/index.js';
import { newDatabase, Stack, uniqueName } from '../support/stack.js';
import type { Stores } from '../support/stores.js';
import type { Ledger } from './ledger.js';
import { startLink } from './tcp-proxy.js';
import { holdsSecret } from './secret.js';

export const LEASE_MS = 3000;

/** A place for one process, which keeps its port and its links when the process is replaced. */
export interface Replica {
  kind: 'gateway' | 'worker';
  settings: Record<string, string>;
  process: ServiceProcess;
}

export type Deployment = Awaited<ReturnType<typeof deploy>>;

/** Two gateways and three workers in two zones. Each zone has its own links, so it can lose a store alone. */
export async function deploy(stores: Stores, ledger: Ledger) {
  const database = uniqueName('chaos');
  const stack = await Stack.start(
    { SKILLYARD_DATABASE_URL: await newDatabase(database), SKILLYARD_LEASE_MS: String(LEASE_MS) },
    { gateways: 0, workers: 0 },
  );
  // Tests shorten these periods, which would take a long run's processor time.
  delete stack.env.SKILLYARD_LEARN_MS;
  delete stack.env.SKILLYARD_EXPIRY_MS;
  const startZone = async () => ({
    postgres: await startLink(join(stores.folder, '.s.PGSQL.5432')),
    redis: await startLink(stores.redis.url, (bytes) => {
      if (holdsSecret(bytes)) ledger.report('secrets sent to Redis', String(bytes));
    }),
  });
  const zones = [await startZone(), await startZone()];
  const launch = ({ kind, settings }: Omit<Replica, 'process'>) =>
    kind === 'gateway' ? stack.addGateway(settings) : stack.addWorker(settings);

  const kinds = ['gateway', 'gateway', 'worker', 'worker', 'worker'] as const;
  const replicas = await Promise.all(
    kinds.map(async (kind, index): Promise<Replica> => {
      const { postgres, redis } = zones[index % zones.length]!;
      const settings: Replica['settings'] = {
        SKILLYARD_DATABASE_URL: `postgresql://skillyard@127.0.0.1:${postgres.port}/${database}`,
        SKILLYARD_REDIS_URL: `redis://127.0.0.1:${redis.port}`,
      };
      const process = await launch({ kind, settings });
      if (kind === 'gateway') settings.SKILLYARD_PORT = new URL(process.url).port;
      return { kind, settings, process };
    }),
  );
  await stack.waitForSandboxStatus();
  return {
    stack,
    stores,
    zones,
    replicas,
    urls: stack.gateways.map(({ url }) => url),
    relaunch: async (replica: Replica) => void (replica.process = await launch(replica)),
  };
}
