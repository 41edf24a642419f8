// Runs once before the other services. Secrets from an earlier run are kept.
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

function secret(file, make = () => randomBytes(32).toString('base64url')) {
  // Readable by any user in a container: who sees a volume is decided by where it is mounted.
  if (!existsSync(file)) writeFileSync(file, make(), { mode: 0o444, flush: true });
  return readFileSync(file, 'utf8');
}

const postgresPassword = secret('/secrets/stores/postgres-password');
const redisPassword = secret('/secrets/stores/redis-password');
secret(
  '/secrets/stores/redis.conf',
  () => `requirepass ${redisPassword}\nmaxmemory-policy noeviction\nsave ""\n`,
);
secret(
  '/secrets/services/database-url',
  () => `postgresql://skillyard:${postgresPassword}@postgres/skillyard`,
);
secret('/secrets/services/redis-url', () => `redis://:${redisPassword}@redis`);
secret('/secrets/services/master');
secret('/secrets/gateway/operator');
secret('/secrets/gateway/admin');
