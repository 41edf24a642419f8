import { createHash, hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { MIB } from '#shared/contracts';
import type { ServiceProcess } from '../../apps/cli/src/local/index.js';
import { binary, documentWith, takes } from '../connectors/documents.js';
import { hasSeaweed, startSeaweed } from '../storage/seaweed.js';
import { heading, report } from './load.js';
import { startProduct } from './product.js';

const SIZE = 50 * MIB;

const statusMib = ({ child }: ServiceProcess, field: string) =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))![1]) /
  1024;

/** How far each process's peak memory rises above what it held before, by the kernel's own high-water mark. */
export async function growthDuring(services: ServiceProcess[], work: () => Promise<void>) {
  for (const { child } of services) writeFileSync(`/proc/${child.pid}/clear_refs`, '5');
  const before = services.map((service) => statusMib(service, 'VmRSS'));
  await work();
  return services.map((service, index) => statusMib(service, 'VmHWM') - before[index]!);
}

/** Serves `file`, and answers an upload with the digest of the file in it. */
async function startApi(current: { file: Buffer; type: string }) {
  const server = createServer(async (request, response) => {
    if (request.method === 'GET') return response.setHeader('content-type', current.type).end(current.file);
    const digest = createHash('sha256');
    if (request.url === '/raw') for await (const chunk of request) digest.update(chunk);
    else {
      const form = await new Response(request, { headers: request.headers as any }).formData();
      digest.update(await (form.get('file') as File).bytes());
    }
    return response.end(digest.digest('hex'));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A file goes from one API through the workspace to another. Both need a secret, so the file is searched for it. */
export async function files() {
  heading(
    '50 MiB from an API through the workspace to an API',
    'File',
    'Seconds',
    'Gateway grows, MiB',
    'Worker grows, MiB',
  );
  const current = { file: Buffer.alloc(0), type: '' };
  const url = await startApi(current);
  const operations = {
    download: { method: 'get' },
    raw: takes('application/octet-stream', binary),
    form: takes('multipart/form-data', { properties: { file: binary } }),
  };
  const cases = [
    ['Binary, sent as the body', 'application/zip', 'raw', 'body', randomBytes(SIZE)],
    ['Text, sent in a form', 'text/csv', 'form', 'file', Buffer.from(randomBytes(SIZE / 2).toString('hex'))],
  ] as const;
  const s3 = hasSeaweed ? await startSeaweed() : undefined;
  const stores = [['', {}] as const, ...(s3 ? [[', with S3', s3.settings()] as const] : [])];
  const runs = stores.flatMap((store) => cases.map((each) => [...store, ...each] as const));
  for (const [store, settings, label, type, tool, argument, file] of runs) {
    // New processes for each, since one that has grown has room to spare.
    const stack = await startProduct(settings);
    await stack.waitForSandboxStatus();
    const admin = await stack.tenant();
    await admin.install({
      'openapi.json': documentWith(url, operations),
      'connector.json': { auth: { type: 'bearer' } },
    });
    await admin.ok('PUT', '/v1/secrets/api', { value: 'open-sesame-for-the-benchmark' });
    const call = async (name: string, args = {}) => {
      const ended = await admin.call(name, args, { waitMs: 120_000 });
      if (ended.status !== 'succeeded') throw new Error(`${name}: ${ended.status} ${ended.output}`);
      return ended;
    };
    const pass = async (content: Buffer<ArrayBuffer>) => {
      Object.assign(current, { file: content, type });
      await call('artifact', { id: (await call('api__download')).id, saveTo: 'file' });
      const { output } = await call(`api__${tool}`, { [argument]: { path: 'file' } });
      if (output !== hash('sha256', content)) throw new Error('The file was changed on its way.');
    };
    await pass(file.subarray(0, 1000));
    const began = performance.now();
    const growth = await growthDuring([stack.gateways[0]!, stack.workers[0]!], () => pass(file));
    report(label + store, (performance.now() - began) / 1000, ...growth);
    await stack.stop();
  }
  await s3?.stop();
}
