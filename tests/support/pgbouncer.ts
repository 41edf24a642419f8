import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { query } from './stack.js';
import { until } from './until.js';

const PROGRAM = ['/usr/sbin/pgbouncer', '/usr/bin/pgbouncer'].find(existsSync);
export const hasPgBouncer = PROGRAM !== undefined;

/** A PgBouncer on a Unix socket in front of one database. It drops start-up options, as hosted poolers do. */
export async function startPgBouncer(databaseUrl: string, mode: 'session' | 'transaction', settings = '') {
  const folder = mkdtempSync(join(tmpdir(), 'skillyard-pgbouncer-'));
  const [{ name, role, socket, port }] = await query(
    databaseUrl,
    `SELECT current_database() AS name, current_user AS role,
       current_setting('unix_socket_directories') AS socket, current_setting('port') AS port`,
  );
  writeFileSync(join(folder, 'users'), `"${role}" ""\n`);
  writeFileSync(
    join(folder, 'pgbouncer.ini'),
    `[databases]
${name} = host=${socket} port=${port}
[pgbouncer]
unix_socket_dir = ${folder}
listen_port = 5432
auth_type = trust
auth_file = ${folder}/users
pool_mode = ${mode}
default_pool_size = 60
ignore_startup_parameters = options
${settings}
`,
  );
  // Like Postgres, it refuses to run as root.
  const asUser =
    process.getuid?.() === 0 ? ['unshare', '-U', '--map-user=nobody', '--map-group=nogroup'] : [];
  const [program, ...args] = [...asUser, PROGRAM!, join(folder, 'pgbouncer.ini')];
  const child = spawn(program!, args, { stdio: 'ignore' });
  const url = `postgresql://${role}@localhost/${name}?host=${folder}`;
  await until(() => query(url, 'SELECT 1'));
  return {
    url,
    async stop() {
      child.kill('SIGKILL');
      await once(child, 'exit');
      rmSync(folder, { recursive: true });
    },
  };
}
