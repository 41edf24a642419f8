import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import type { Config } from '#platform/config';
import { errorMessage } from '#shared/contracts';

export interface Diagnosis {
  subject: string;
  ok: boolean;
  /** The observed state, or the fault and its fix. */
  detail: string;
  /** What is worth changing, but is no fault. */
  warnings: string[];
}

export type Warn = (...warnings: string[]) => void;

const TIMEOUT_MS = 5000;

/** `probe` returns a description, or throws the fault. */
export async function runCheck(
  subject: string,
  probe: (warn: Warn) => string | Promise<string>,
  fixHint = '',
): Promise<Diagnosis> {
  const warnings: string[] = [];
  try {
    return { subject, ok: true, detail: await probe((...more) => warnings.push(...more)), warnings };
  } catch (error) {
    const detail = `${errorMessage(error) || 'No answer.'} ${fixHint}`.trim();
    return { subject, ok: false, detail, warnings };
  }
}

export async function probePostgres(connectionString: string): Promise<string> {
  const { withClient } = await import('#platform/database');
  return withClient(connectionString, async (client) => {
    const { rows } = await client.query<{ major: number; fsync: string; hasRoles: boolean }>(
      `SELECT current_setting('server_version_num')::int / 10000 AS major, current_setting('fsync') AS fsync,
         rolsuper OR rolcreaterole OR EXISTS (
           SELECT FROM pg_roles r WHERE r.rolname = 'skillyard_system' AND pg_has_role(r.oid, 'member')) AS "hasRoles"
       FROM pg_roles WHERE rolname = current_user`,
    );
    const { major = 0, fsync, hasRoles } = rows[0] ?? {};
    if (major < 15) throw new Error(`Version ${major} is too old: 15 or later is needed.`);
    if (!hasRoles)
      throw new Error('Its user needs CREATEROLE, or membership of skillyard_tenant and skillyard_system.');
    if (fsync !== 'on') throw new Error('fsync is off, so a power cut can lose accepted calls. Turn it on.');
    return `version ${major}`;
  });
}

export async function probeRedis(url: string, prefix: string): Promise<string> {
  const { assertOneServer, openRedis } = await import('#platform/redis');
  const client = openRedis(url, { lazyConnect: true, retryStrategy: () => null, connectTimeout: TIMEOUT_MS });
  client.on('error', () => undefined);
  try {
    await client.connect();
    await assertOneServer(client, prefix);
    const info = await client.info();
    if (!info.includes('maxmemory_policy:noeviction'))
      throw new Error('It may evict keys. Set maxmemory-policy to noeviction.');
    return `version ${/redis_version:(\S+)/.exec(info)?.[1] ?? ''}`;
  } finally {
    client.disconnect();
  }
}

export async function probeS3(url: string): Promise<string> {
  const { Bucket } = await import('#platform/storage');
  const address = await (await Bucket.open(url)).probe().catch((error: unknown) => {
    const { cause } = error as Error;
    throw new Error(`${errorMessage(error)} ${errorMessage(cause).replace(/\.?$/, '.')}`, { cause });
  });
  return `${address} can be written, read, listed and deleted from`;
}

/** Looks for the driver as a worker does. With none chosen, that is Docker if an engine answers. */
export async function probeLocalDriver(config: Config, warn: Warn): Promise<string> {
  const { checkDriverSettings, findBubblewrap, findChosenDriver, probeEngine } =
    await import('#execution/sandbox');
  const driverName = await findChosenDriver(config);
  const engine =
    driverName !== 'bubblewrap' &&
    (await probeEngine().catch((error: unknown) => {
      if (driverName)
        throw new Error(`${errorMessage(error)} Start Docker, or set DOCKER_HOST.`, { cause: error });
    }));
  // With a chosen driver, the check of the settings says this.
  if (!driverName) warn(...checkDriverSettings(config, engine ? 'docker' : 'bubblewrap'));
  if (!engine) return `bubblewrap (${await findBubblewrap()})`;
  if (engine.fault) throw new Error(engine.fault);
  return engine.name;
}

export async function probePort(host: string, port: number): Promise<string> {
  const server = createServer().listen(port, host);
  await once(server, 'listening');
  server.close();
  return `${host}:${port} is free`;
}

export function probeProgram(program: string, ...args: string[]): string {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    encoding: 'utf8',
    timeout: TIMEOUT_MS,
  });
  if (status !== 0) throw new Error(error ? `${program} is not installed.` : stderr.trim());
  return stdout.trim();
}
