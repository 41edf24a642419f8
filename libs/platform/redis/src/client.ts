import { isIP } from 'node:net';
import { Redis, type RedisOptions } from 'ioredis';
import { errorMessage } from '#shared/contracts';

/** ioredis sends no server name by itself, and hosts that route TLS by that name then refuse the connection. */
export function openRedis(url: string, options: RedisOptions): Redis {
  const host = url.startsWith('rediss://') ? URL.parse(url)?.hostname.replace(/^\[|\]$/g, '') : undefined;
  return new Redis(url, { ...(host && !isIP(host) && { tls: { servername: host } }), ...options });
}

/** Queues use several keys in one script. A cluster refuses that, and calls would be accepted and never run. */
export async function assertOneServer(client: Redis, prefix: string): Promise<void> {
  try {
    await client.eval('return 1', 2, `${prefix}:first`, `${prefix}:second`);
  } catch (error) {
    if (!/\b(CROSSSLOT|MOVED|CLUSTERDOWN)\b/.test(errorMessage(error))) throw error;
    throw new Error(
      'SKILLYARD_REDIS_URL leads to a Redis Cluster, which is not supported. Use a Redis with cluster mode off.',
      { cause: error },
    );
  }
}
