import { join } from 'node:path';
import { createSandboxNamespace, isOnCluster } from './cluster.js';
import { hasBubblewrap, hasDocker } from './sandbox-drivers.js';
import { Stack } from './stack.js';
import { startStores } from './stores.js';

/** One Postgres and Redis for the run, and for each sandbox driver a running product that tests share, a tenant each. */
export default async function setUp() {
  const stores = await startStores(['fsync=off']);
  // Starting processes is much of the run's work.
  process.env.NODE_COMPILE_CACHE = join(stores.folder, 'compiled');
  const namespace = isOnCluster ? await createSandboxNamespace() : undefined;
  process.env.TEST_CLUSTER_SETTINGS = JSON.stringify(namespace?.settings ?? {});
  const local = hasDocker ? ['docker', ...(hasBubblewrap ? ['bubblewrap'] : [])] : ['bubblewrap'];
  const drivers = isOnCluster ? ['kubernetes'] : local;
  const stacks = await Promise.all(drivers.map((driver) => Stack.start({ SKILLYARD_SANDBOX: driver })));
  await Promise.all(stacks.map((stack) => stack.waitForSandboxStatus()));
  process.env.TEST_SHARED_STACKS = JSON.stringify(stacks.map(({ url, env }) => ({ url, env })));
  Object.assign(globalThis, {
    async tearDown() {
      await Promise.all(stacks.map((stack) => stack.stop()));
      await namespace?.remove();
      await stores.stop();
    },
  });
}
