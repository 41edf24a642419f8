import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startPostgres, startRedis } from '#local';
import { Stack } from './stack.js';

/** One Postgres and Redis for the run, and one running product that most tests share, a tenant each. */
export default async function setUp() {
  const folder = mkdtempSync(join(tmpdir(), 'skillyard-test-'));
  const [postgres, redis] = await Promise.all([
    startPostgres(join(folder, 'postgres'), folder, ['fsync=off', 'max_connections=500']),
    startRedis(folder),
  ]);
  process.env.TEST_STORES = JSON.stringify({ folder, databaseUrl: postgres.url, redisUrl: redis.url });
  const stack = await Stack.start();
  await stack.sandboxSettled();
  process.env.TEST_SHARED_STACK = JSON.stringify({ url: stack.url, env: stack.env });
  Object.assign(globalThis, {
    async tearDown() {
      await stack.stop();
      await Promise.all([postgres.stop(), redis.stop()]);
      rmSync(folder, { recursive: true, force: true });
    },
  });
}
