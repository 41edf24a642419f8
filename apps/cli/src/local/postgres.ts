import { execFile, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { startServer, type LocalServer } from './server.js';

/** Postgres refuses to run as root. In a user namespace it is nobody, and still owns root's files. */
const AS_NON_ROOT =
  process.getuid?.() === 0 ? ['unshare', '--user', '--map-user=65534', '--map-group=65534'] : [];

async function initialise(dataFolder: string): Promise<void> {
  const staging = `${dataFolder}.new`;
  rmSync(staging, { recursive: true, force: true });
  const locale = process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8';
  const flags = ['-D', staging, '-U', 'skillyard', '-A', 'trust', '-E', 'UTF8', `--locale=${locale}`];
  await promisify(execFile)('env', [...AS_NON_ROOT, 'initdb', ...flags]);
  renameSync(staging, dataFolder);
}

/** A data folder opens only under the major version that created it, which may not be first on the PATH. */
function findServerProgram(dataFolder: string): string {
  const major = readFileSync(join(dataFolder, 'PG_VERSION'), 'utf8').trim();
  const server = (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, 'postgres'))
    .find(
      (path) =>
        existsSync(path) &&
        /\d+/.exec(spawnSync(path, ['--version'], { encoding: 'utf8' }).stdout)?.[0] === major,
    );
  if (!server) throw new Error(`${dataFolder} needs PostgreSQL ${major}, which is not on the PATH.`);
  return server;
}

/** A Postgres that listens only on a socket in `socketFolder`, so only that folder's owner can reach it. */
export async function startPostgres(
  dataFolder: string,
  socketFolder: string,
  settings: string[] = [],
): Promise<LocalServer> {
  if (!existsSync(dataFolder)) await initialise(dataFolder);
  const flags = [
    'listen_addresses=',
    'port=5432',
    `unix_socket_directories=${socketFolder}`,
    ...settings,
  ].flatMap((setting) => ['-c', setting]);
  const server = await startServer(
    [...AS_NON_ROOT, findServerProgram(dataFolder), '-D', dataFolder, ...flags],
    /ready to accept connections/,
  );
  return {
    url: `postgresql://skillyard@localhost:5432/postgres?host=${encodeURIComponent(socketFolder)}`,
    ...server,
  };
}
