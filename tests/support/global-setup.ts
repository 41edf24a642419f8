import { join } from 'node:path';
import { hasBubblewrap } from './engine.js';
import { Stack } from './stack.js';
import { startStores } from './stores.js';

/** One Postgres and Redis for the run, and for each sandbox driver a running product that tests share, a tenant each. */
export default async function setUp() {
  const stores = await startStores(['fsync=off']);
  // Starting processes is much of the run's work.
  process.env.NODE_COMPILE_CACHE = join(stores.folder, 'compiled');
  const stacks = [await Stack.start()];
  if (hasBubblewrap && stacks[0]!.env.SKILLYARD_SANDBOX !== 'bubblewrap')
    stacks.push(await Stack.start({ SKILLYARD_SANDBOX: 'bubblewrap' }));
  await Promise.all(stacks.map((stack) => stack.sandboxSettled()));
  process.env.TEST_SHARED_STACKS = JSON.stringify(stacks.map(({ url, env }) => ({ url, env })));
  Object.assign(globalThis, {
    async tearDown() {
      await Promise.all(stacks.map((stack) => stack.stop()));
      await stores.stop();
    },
  });
}
