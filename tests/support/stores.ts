import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startPostgres, startRedis } from '../../apps/cli/src/local/index.js';

export type Stores = Awaited<ReturnType<typeof startStores>>;

/** A Postgres and a Redis for every `Stack` of this process. Either can be stopped and started again. */
export async function startStores(postgresSettings: string[] = []) {
  const folder = mkdtempSync(join(tmpdir(), 'skillyard-test-'));
  const open = {
    postgres: () =>
      startPostgres(join(folder, 'postgres'), folder, ['max_connections=500', ...postgresSettings]),
    redis: () => startRedis(folder),
  };
  const [postgres, redis] = await Promise.all([open.postgres(), open.redis()]);
  const stores = {
    folder,
    postgres,
    redis,
    async restart(name: keyof typeof open) {
      stores[name] = await open[name]();
    },
    async stop() {
      await Promise.all([stores.postgres.stop(), stores.redis.stop()]);
      rmSync(folder, { recursive: true, force: true });
    },
  };
  process.env.TEST_STORES = JSON.stringify({ folder, databaseUrl: postgres.url, redisUrl: redis.url });
  return stores;
}
