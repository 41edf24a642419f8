import assert from 'node:assert';
import { execFileSync } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { startService } from '../../apps/cli/src/local/index.js';
import { Api } from '../support/api.js';
import { dockerClient } from '../support/sandbox-drivers.js';
import { newDatabase, query } from '../support/stack.js';

export async function startTextbook(redisUrl: string) {
  execFileSync('prisma', ['generate', '--schema=tests/bench/bullmq-baseline/schema.prisma'], {
    env: { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath },
    stdio: 'ignore',
  });
  const DATABASE_URL = await newDatabase();
  await query(
    DATABASE_URL,
    'CREATE TABLE jobs (id uuid PRIMARY KEY, status text NOT NULL, args jsonb NOT NULL, result jsonb)',
  );
  const start = (ROLE: string) =>
    startService(
      'dist/tests/bench/bullmq-baseline/server.js',
      { ...process.env, ROLE, DATABASE_URL, REDIS_URL: redisUrl },
      console.error,
    );
  const [gateway, worker] = await Promise.all([start('gateway'), start('worker')]);
  return { api: new Api(gateway.url), stop: () => Promise.all([gateway.stop(), worker.stop()]) };
}

/** A new container for one call, from its creation to its result. Removing it is not counted. */
export async function inNewContainer(image: string, command: string[]) {
  const docker = await dockerClient();
  const startedAt = performance.now();
  const HostConfig = {
    NetworkMode: 'none',
    ReadonlyRootfs: true,
    CapDrop: ['ALL'],
    Memory: 512 << 20,
    PidsLimit: 256,
  };
  const container = await docker.createContainer({
    Image: image,
    Entrypoint: command,
    Tty: true,
    HostConfig,
  });
  const output = text(await container.attach({ stream: true, stdout: true }));
  await container.start();
  await container.wait();
  assert.equal((await output).trim(), '1');
  const ms = performance.now() - startedAt;
  await container.remove();
  return ms;
}
