import { execFile, spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freePorts } from '../support/ports.js';
import { until } from '../support/until.js';
import { pythonWithPackages } from './python.js';

const GITEA = process.env.TEST_GITEA ?? 'gitea';
const NOBODY = 65534;

export const hasGitea = spawnSync(GITEA, ['--version']).status === 0;

async function stop(child: ChildProcess) {
  if (child.kill('SIGKILL')) await once(child, 'exit');
}

export async function startFastApi() {
  const child = spawn(pythonWithPackages(), ['tests/openapi/fastapi_app.py'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [port] = await once(child.stdout, 'data');
  return { url: `http://127.0.0.1:${Number(port)}`, stop: () => stop(child) };
}

/** A new Gitea with the admin `ana`. It is set to contact nobody. */
export async function startGitea() {
  const folder = mkdtempSync(join(tmpdir(), 'skillyard-gitea-'));
  // Gitea writes its port into its links, so it must know the port before it starts.
  const [port] = await freePorts(1);
  const url = `http://127.0.0.1:${port}`;
  const config = join(folder, 'app.ini');
  const settings = {
    server: { HTTP_ADDR: '127.0.0.1', HTTP_PORT: port, ROOT_URL: url, OFFLINE_MODE: true, DISABLE_SSH: true },
    database: { DB_TYPE: 'sqlite3', PATH: join(folder, 'gitea.db') },
    security: { INSTALL_LOCK: true },
    cron: { ENABLED: false },
    'cron.update_checker': { ENABLED: false },
    log: { LEVEL: 'error' },
  };
  const lines = Object.entries(settings).flatMap(([section, values]) => [
    `[${section}]`,
    ...Object.entries(values).map((entry) => entry.join(' = ')),
  ]);
  writeFileSync(config, lines.join('\n'));
  // Gitea refuses to run as root.
  const user = process.getuid!() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (user) for (const path of [folder, config]) chownSync(path, NOBODY, NOBODY);
  const options = {
    ...user,
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, GITEA_WORK_DIR: folder },
  };
  const run = (command: string) =>
    promisify(execFile)(GITEA, [...command.split(' '), '--config', config], options);
  await run('migrate');
  const created = await run(
    'admin user create --admin --username ana --email ana@example.com --random-password --must-change-password=false --access-token --access-token-scopes all',
  );
  const child = spawn(GITEA, ['web', '--config', config], { ...options, stdio: 'ignore' });
  await until(
    () =>
      fetch(`${url}/api/healthz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    60_000,
  );
  return {
    url,
    token: /\b[\da-f]{40}\b/.exec(created.stdout)![0],
    async stop() {
      await stop(child);
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
