import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { S3 } from '@aws-sdk/client-s3';
import { freePorts } from '../support/ports.js';
import { until } from '../support/until.js';

const WEED = process.env.TEST_SEAWEEDFS ?? 'weed';
const PORTS = ['master', 'volume', 'filer', 's3'].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
const [accessKeyId, secretAccessKey] = ['skillyard', 'open/sesame'];
const Bucket = 'files';

export const hasSeaweed = spawnSync(WEED, ['version']).status === 0;

/** Passes connections on to a port. While it is down it breaks them. */
async function startRelay(port: number) {
  const sockets = new Set<Socket>();
  let isDown = false;
  const server = createServer((socket) => {
    if (isDown) return void socket.resetAndDestroy();
    sockets.add(socket);
    pipeline(socket, connect(port, '127.0.0.1'), socket, () => sockets.delete(socket));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    setDown(down: boolean) {
      isDown = down;
      if (down) for (const socket of sockets) socket.destroy();
    },
  };
}

export type Seaweed = Awaited<ReturnType<typeof startSeaweed>>;

/** A new SeaweedFS on loopback, with one bucket that needs a key. It is set to contact nobody. */
export async function startSeaweed() {
  const folder = mkdtempSync(join(tmpdir(), 'skillyard-seaweed-'));
  const ports = await freePorts(PORTS.length);
  const port = ports[PORTS.indexOf('s3.port')]!;
  const credentials = [{ accessKey: accessKeyId, secretKey: secretAccessKey }];
  const identities = [{ name: 'test', credentials, actions: ['Admin', 'Read', 'Write', 'List'] }];
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities }));
  const flags = {
    ...Object.fromEntries(PORTS.map((name, index) => [name, ports[index]])),
    dir: folder,
    ip: '127.0.0.1',
    'ip.bind': '127.0.0.1',
    'master.telemetry': false,
    'master.raftHashicorp': true,
    'master.electionTimeout': '100ms',
    'master.heartbeatInterval': '50ms',
    'master.volumeSizeLimitMB': 256,
    'volume.max': 20,
    'volume.minFreeSpace': '0',
    'filer.localSocket': join(folder, 'filer.sock'),
    s3: true,
    's3.config': join(folder, 's3.json'),
    's3.localSocket': join(folder, 's3.sock'),
    's3.port.iceberg': 0,
  };
  const args = Object.entries(flags).map(([name, value]) => `-${name}=${value}`);
  const child = spawn(WEED, ['server', ...args], { cwd: folder, env: { HOME: folder }, stdio: 'ignore' });
  const exited = once(child, 'exit');
  const client = new S3({
    endpoint: `http://127.0.0.1:${port}`,
    forcePathStyle: true,
    region: 'us-east-1',
    credentials: { accessKeyId, secretAccessKey },
  });
  const stop = async () => {
    client.destroy();
    child.kill('SIGKILL');
    await exited;
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    await until(() => client.createBucket({ Bucket }));
    // The first write waits for a volume.
    await until(() => client.putObject({ Bucket, Key: 'ready', Body: 'ready' }));
  } catch (error) {
    await stop();
    throw error;
  }
  const relay = await startRelay(port);
  return {
    setDown: relay.setDown,
    settings: (prefix = 'skillyard') => ({
      SKILLYARD_S3_URL: `s3://${Bucket}/${prefix}?endpoint=${relay.url}`,
      AWS_ACCESS_KEY_ID: accessKeyId,
      AWS_SECRET_ACCESS_KEY: secretAccessKey,
      AWS_EC2_METADATA_DISABLED: 'true',
    }),
    async keys(Prefix = 'skillyard/') {
      return ((await client.listObjectsV2({ Bucket, Prefix })).Contents ?? []).map(({ Key }) => Key!);
    },
    async uploads() {
      return (await client.listMultipartUploads({ Bucket })).Uploads ?? [];
    },
    async read(Key: string) {
      return Buffer.from(await (await client.getObject({ Bucket, Key })).Body!.transformToByteArray());
    },
    write: (Key: string, Body: Buffer | string) => client.putObject({ Bucket, Key, Body }),
    stop,
  };
}
