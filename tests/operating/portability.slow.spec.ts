import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createServer } from 'node:tls';
import { afterAll, expect, test } from '@jest/globals';
import { openRedis } from '#platform/redis';
import { probePostgres, probeRedis, startPostgres } from '../../apps/cli/src/local/index.js';
import { findBubblewrap } from '../../libs/execution/sandbox/src/drivers/find-bubblewrap.js';
import { findContextSocket } from '../../libs/execution/sandbox/src/drivers/engine-socket.js';
import {
  buildConfinement,
  buildTmpfsMounts,
} from '../../libs/execution/sandbox/src/drivers/docker-engine.js';
import { migrate, readMigration } from '../../libs/platform/database/src/migrate.js';
import { makeCertificate } from '../support/certificate.js';
import { hasBubblewrap } from '../support/sandbox-drivers.js';
import { describeIf } from '../support/needs.js';
import { freePorts } from '../support/ports.js';
import { query, Stack } from '../support/stack.js';
import { until } from '../support/until.js';

const folder = mkdtempSync(join(tmpdir(), 'skillyard-machines-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

function write(name: string, content: string, mode = 0o700) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
  return path;
}

describeIf(hasBubblewrap, 'bubblewrap does not work here')('bubblewrap', () => {
  test('one that is too old or is denied namespaces is passed over, or named with its fix', async () => {
    const old = write('old-bwrap', '#!/bin/sh\necho bubblewrap 0.6.1');
    const denied = write(
      'denied-bwrap',
      '#!/bin/sh\n[ "$1" = --version ] && exec echo bubblewrap 0.11.0\necho "uid map: Permission denied" >&2; exit 1',
    );
    expect(await findBubblewrap([old, denied, 'bwrap'])).toBe('bwrap');
    await expect(findBubblewrap([old])).rejects.toThrow('0.6.1 is too old');
    await expect(findBubblewrap([denied, old])).rejects.toThrow(/Permission denied.*AppArmor/);
    await expect(findBubblewrap([join(folder, 'none')])).rejects.toThrow('not installed');
  });
});

describeIf(spawnSync('docker', ['--version']).status === 0, 'docker is not installed')('Docker', () => {
  test("the current context's socket is used where no other engine is named or present", async () => {
    const env = { PATH: process.env.PATH, DOCKER_CONFIG: join(folder, 'docker') };
    const socket = join(folder, 'colima.sock');
    execFileSync('docker', ['context', 'create', 'colima', '--docker', `host=unix://${socket}`], {
      env,
      stdio: 'pipe',
    });
    execFileSync('docker', ['context', 'use', 'colima'], { env, stdio: 'pipe' });
    expect(await findContextSocket(env, [join(folder, 'none')])).toBe(socket);
    expect(await findContextSocket(env, [write('usual.sock', '')])).toBeUndefined();
    expect(await findContextSocket({ ...env, DOCKER_HOST: `unix://${folder}/named` }, [])).toBeUndefined();
  });
});

test('an engine is asked only for what it accepts', () => {
  const limits = { memoryBytes: 1000, cpus: 1, processes: 10, fileBytes: 10 } as any;
  const podman = { name: 'Podman', isPodman: true, missingLimits: [] };
  expect(buildTmpfsMounts(podman, ['/tmp'], 1000)).toEqual({
    '/tmp': 'exec,nosuid,nodev,mode=1777,U,size=1000',
  });
  expect(buildConfinement(podman, limits).NanoCpus).toBe(1e9);
  expect(buildConfinement({ name: 'Docker', isPodman: false, missingLimits: ['CPU'] }, limits)).toMatchObject(
    {
      NanoCpus: undefined,
      Memory: 1000,
    },
  );
});

test('a checkout that converts line ends leaves the scripts with LF', () => {
  const git = (...args: string[]) => execFileSync('git', args, { encoding: 'utf8' });
  const script = git('-c', 'core.autocrlf=true', 'cat-file', '--filters', 'HEAD:infra/volumes.sh');
  expect(script).toMatch(/^#![^\r]*$/);
});

test("the launcher finds Debian's Postgres servers, newest first", () => {
  for (const path of ['9.6/bin/postgres', '17/bin/postgres', '18/bin/psql']) write(`postgresql/${path}`, '');
  const script = `import { listPostgresFolders } from './bin/toolchain.js'; console.log(listPostgresFolders(process.argv[1]).join())`;
  const args = ['--input-type=module', '-e', script, join(folder, 'postgresql')];
  expect(execFileSync(process.execPath, args, { encoding: 'utf8' }).trim()).toBe(
    `${folder}/postgresql/17/bin,${folder}/postgresql/9.6/bin`,
  );
});

test('no migration is sent with a grant to CURRENT_USER, which crashes some Supabase servers', () => {
  for (const name of readdirSync('prisma/migrations'))
    expect(readMigration('prisma/migrations', name)).not.toMatch(
      /GRANT [^;]* TO (CURRENT|SESSION)_(USER|ROLE)/i,
    );
});

test("a hosted Postgres's own CA and its refusal of an extension are named with their fixes", async () => {
  const { key, cert } = makeCertificate();
  const [keyFile, certFile] = [write('key.pem', key, 0o600), write('cert.pem', cert, 0o600)];
  const [port] = await freePorts(1);
  const settings = ['listen_addresses=127.0.0.1', `port=${port}`, 'ssl=on', 'synchronous_commit=off'];
  const postgres = await startPostgres(join(folder, 'postgres'), folder, [
    ...settings,
    `ssl_key_file=${keyFile}`,
    `ssl_cert_file=${certFile}`,
  ]);
  try {
    const at = (user: string, options: string) =>
      `postgresql://${user}@127.0.0.1:${port}/postgres?${options}`;
    for (const connect of [migrate, probePostgres])
      await expect(connect(at('skillyard', 'sslmode=require'))).rejects.toThrow(/not trusted.*sslrootcert/);
    const admin = at('skillyard', 'sslmode=no-verify');
    await query(
      admin,
      `CREATE ROLE hosted LOGIN CREATEROLE; ALTER DATABASE postgres OWNER TO hosted;
       CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
         RAISE 'extension "pg_trgm" is not allow-listed for "azure_pg_admin" users in Azure Database for PostgreSQL'; END $$;
       CREATE EVENT TRIGGER azure ON ddl_command_start WHEN TAG IN ('CREATE EXTENSION') EXECUTE FUNCTION refuse()`,
    );
    const url = at('hosted', 'sslmode=no-verify');
    await expect(migrate(url)).rejects.toThrow(/pg_trgm and btree_gin.*azure\.extensions/);
    await query(admin, 'DROP EVENT TRIGGER azure');
    await migrate(url);
    await query(url, 'SET ROLE skillyard_tenant; SET ROLE skillyard_system');
    expect(await probePostgres(`${at('hosted', 'sslmode=verify-full')}&sslrootcert=${certFile}`)).toMatch(
      /^version/,
    );
  } finally {
    await postgres.stop();
  }
});

test('a Redis Cluster is refused at the start, and by doctor', async () => {
  const [port, busPort] = await freePorts(2);
  const flags = `--bind 127.0.0.1 --port ${port} --cluster-port ${busPort} --cluster-enabled yes`;
  const redis = spawn('redis-server', flags.split(' '), { cwd: folder, stdio: 'ignore' });
  try {
    const url = `redis://127.0.0.1:${port}`;
    await until(() =>
      execFileSync('redis-cli', ['-u', url, 'cluster', 'addslotsrange', '0', '16383'], { stdio: 'pipe' }),
    );
    await expect(probeRedis(url, 'skillyard')).rejects.toThrow('Redis Cluster');
    await expect(Stack.start({ SKILLYARD_REDIS_URL: url }, { workers: 0 })).rejects.toThrow('Redis Cluster');
  } finally {
    redis.kill('SIGKILL');
  }
});

test('TLS to Redis names the server', async () => {
  const name = Promise.withResolvers<string>();
  const server = createServer({
    SNICallback(servername, done) {
      name.resolve(servername);
      done(new Error('That is all.'));
    },
  });
  await once(server.listen(0, 'localhost'), 'listening');
  const client = openRedis(`rediss://localhost:${(server.address() as AddressInfo).port}`, {
    retryStrategy: () => null,
  });
  client.on('error', () => name.resolve('none'));
  expect(await name.promise).toBe('localhost');
  server.close();
});
