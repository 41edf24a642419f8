import { join } from 'node:path';
import { startServer, type LocalServer } from './server.js';

/** A Redis on a socket in `socketFolder`. It saves nothing, since Postgres holds the truth. */
export async function startRedis(socketFolder: string): Promise<LocalServer> {
  const url = join(socketFolder, 'redis.sock');
  const flags = [
    '--port',
    '0',
    '--unixsocket',
    url,
    '--dir',
    socketFolder,
    '--save',
    '',
    '--maxmemory-policy',
    'noeviction',
  ];
  return { url, ...(await startServer(['redis-server', ...flags], /ready to accept connections/i)) };
}
