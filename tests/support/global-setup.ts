import { Stack } from './stack.js';
import { startStores } from './stores.js';

/** One Postgres and Redis for the run, and one running product that most tests share, a tenant each. */
export default async function setUp() {
  const stores = await startStores(['fsync=off']);
  const stack = await Stack.start();
  await stack.sandboxSettled();
  process.env.TEST_SHARED_STACK = JSON.stringify({ url: stack.url, env: stack.env });
  Object.assign(globalThis, {
    async tearDown() {
      await stack.stop();
      await stores.stop();
    },
  });
}
