import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { loadConfig } from '#platform/config';
import { VolumeClaims } from '../../libs/execution/sandbox/src/drivers/kubernetes/volume-claims.js';
import { Cluster } from '../../libs/execution/sandbox/src/drivers/kubernetes/cluster.js';
import { buildClaimPod } from '../../libs/execution/sandbox/src/drivers/kubernetes/manifests.js';
import { python, shell, trustingTenant } from '../sandbox/drivers.js';
import type { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import {
  createSandboxNamespace,
  IMAGES,
  kubectl,
  listObjects,
  runProgram,
  type SandboxNamespace,
} from '../support/cluster.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';

const ofTenant = ({ tenantId }: Api) => `skillyard.tenant=${tenantId}`;
const started = (api: Api) => until(() => api.get('/v1/files/started').then(() => true));
const SLEEPER = 'touch started; sleep 100';

describe('a pod', () => {
  const stack = Stack.shared();
  const namespace = stack.env.SKILLYARD_KUBERNETES_NAMESPACE!;

  test("has no token and no way out, and shows nothing of a tenant's in its logs or status", async () => {
    const admin = await trustingTenant(stack);
    const [api] = await listObjects('default', 'services', 'component=apiserver');
    // Sending with MSG_FASTOPEN connects without `connect`, so the guest's relay does not see it.
    const code = `
import glob, os, select, socket
print('planted', os.popen('whoami').read().strip(), glob.glob('/run/secrets/**/token', recursive=True))
for path in ('/proc/1/fd/1', '/proc/1/fd/2', '/dev/termination-log', '/root/termination-log', '/dev/console'):
  try: open(path, 'w').write('planted'); print('wrote', path)
  except OSError: pass
raw = socket.socket(); raw.setblocking(False)
try: raw.sendto(b'x', socket.MSG_FASTOPEN, ('${api.spec.clusterIP}', 443))
except BlockingIOError: print(select.select([], [raw], [], 1)[1])`;
    expect((await python(admin, code)).output).toBe('planted sandbox []\n[]\n');

    const [pod] = await listObjects(namespace, 'pods', ofTenant(admin));
    expect(await kubectl('logs', '-n', namespace, pod.metadata.name, '--all-containers')).toBe('');
    expect(JSON.stringify(pod)).not.toContain('planted');
  });

  test('that is evicted fails its call with the reason, and the next call gets another', async () => {
    const admin = await trustingTenant(stack);
    const call = await shell(admin, SLEEPER, { waitMs: 0 });
    await started(admin);
    for (const { metadata } of await listObjects(namespace, 'pods', ofTenant(admin))) {
      const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: metadata.name } };
      const path = `/api/v1/namespaces/${namespace}/pods/${metadata.name}/eviction`;
      await runProgram('kubectl', ['create', '--raw', path, '-f', '-'], JSON.stringify(eviction));
    }

    expect(await admin.ended(call)).toMatchObject({
      status: 'failed',
      error: { code: 'sandbox_failed', message: expect.stringContaining('evicted') },
    });
    await until(async () => (await shell(admin, 'ls started')).status === 'succeeded');
  });

  test("goes with its user, and so does the workspace's claim", async () => {
    const admin = await trustingTenant(stack);
    await Promise.all(['ann', 'bob'].map((user) => shell(admin, 'touch mine', { user })));
    expect(await listObjects(namespace, 'pods,pvc', ofTenant(admin))).toHaveLength(4);

    await admin.ok('DELETE', '/v1/users/ann');
    expect(await listObjects(namespace, 'pods,pvc', ofTenant(admin))).toHaveLength(2);
    expect((await shell(admin, 'ls mine', { user: 'bob' })).status).toBe('succeeded');
    await stack.operator.ok('DELETE', `/v1/tenants/${admin.tenantId}`);
    expect(await listObjects(namespace, 'pods,pvc', ofTenant(admin))).toEqual([]);
  });

  test('is all that a worker may make, and only in the sandbox namespace', async () => {
    const may = (...question: string[]) =>
      kubectl('--kubeconfig', stack.env.KUBECONFIG!, 'auth', 'can-i', ...question).then(
        () => true,
        () => false,
      );
    expect(await may('create', 'pods', '-n', namespace)).toBe(true);
    expect(await may('create', 'pods', '-n', 'default')).toBe(false);
    expect(await may('get', 'secrets', '-n', namespace)).toBe(false);
    expect(await may('delete', 'networkpolicies', '-n', namespace)).toBe(false);
    const asRoot = ['run', 'root', '--image', 'none', '--dry-run=server', '-n', namespace];
    await expect(kubectl('--kubeconfig', stack.env.KUBECONFIG!, ...asRoot)).rejects.toThrow('PodSecurity');

    const doctor = (env: object) =>
      runCli(['doctor'], { ...stack.env, SKILLYARD_DATABASE_URL: '', SKILLYARD_REDIS_URL: '', ...env });
    expect((await doctor({})).stdout).toMatch(/sandbox +ok +Kubernetes v1\./);
    expect((await doctor({ SKILLYARD_KUBERNETES_NAMESPACE: 'default' })).stdout).toContain(
      'lacks rights in the namespace default: create pods',
    );
  });
});

describe('a cluster with faults', () => {
  let stack: Stack;
  let namespace: SandboxNamespace;
  let admin: Api;
  const leftOver = () => listObjects(namespace.name, 'pods,pvc', ofTenant(admin));
  const reasonFor = async (tool: string) =>
    (await admin.get('/v1/tools')).items.find(({ name }: any) => name === tool).unavailable;

  async function addWorker(settings: Record<string, string> = {}) {
    const settled = () => stack.logs().match(/"sandbox (ready|unavailable)"/g)?.length ?? 0;
    const before = settled();
    const worker = await stack.addWorker(settings);
    await until(() => settled() > before);
    admin = await trustingTenant(stack);
    return worker;
  }

  beforeAll(async () => {
    namespace = await createSandboxNamespace({ sharedClaim: { enabled: true } });
    const settings = { ...namespace.settings, SKILLYARD_LEASE_MS: '5000', DOCKER_HOST: 'unix:///none.sock' };
    stack = await Stack.start(settings, { workers: 0 });
  });
  afterEach(() => Promise.all(stack.workers.map((worker) => worker.stop())));
  afterAll(async () => {
    await stack.stop();
    await namespace.remove();
  });

  test('a workspace written through one node is read through the other, and erased with its user', async () => {
    const on = (node: string) => ({
      SKILLYARD_KUBERNETES_SHARED_CLAIM: 'workspaces',
      SKILLYARD_KUBERNETES_POD: JSON.stringify({ nodeSelector: { 'kubernetes.io/hostname': node } }),
    });
    const [first, second] = (await listObjects('default', 'nodes')).map(({ metadata }) => metadata.name);
    const writer = await addWorker(on(first));
    const tenant = admin;
    const write = 'echo written >note; mkdir -p closed/in; chmod 0 closed';
    await Promise.all(['ann', 'bob'].map((user) => shell(tenant, write, { user })));
    await writer.stop();
    await addWorker(on(second));

    await tenant.ok('DELETE', '/v1/users/ann');

    const reads = await Promise.all(['ann', 'bob'].map((user) => shell(tenant, 'cat note || ls', { user })));
    expect(reads.map(({ data }) => data.stdout)).toEqual(['out\n', 'written\n']);
    const pods = await listObjects(namespace.name, 'pods', ofTenant(tenant));
    expect(pods.map(({ spec }) => spec.nodeName)).toEqual([second, second]);
  });

  test('a pending claim and an image that cannot be pulled are named, and leave nothing', async () => {
    await addWorker({
      SKILLYARD_KUBERNETES_STORAGE_CLASS: 'none',
      SKILLYARD_BROWSER_IMAGE: '127.0.0.1:1/none',
    });
    expect(await admin.call('shell', { command: 'true', timeout: 2 })).toMatchObject({
      status: 'timed_out',
      output: expect.stringMatching(/claim workspace-\w+ is still pending/),
    });
    await until(async () => (await leftOver()).length === 0);

    expect((await admin.call('browser', { action: 'navigate', url: 'http://127.0.0.1:1/' })).error).toEqual({
      code: 'sandbox_unavailable',
      message: expect.stringContaining('The image 127.0.0.1:1/none cannot be pulled'),
    });
    expect(await leftOver()).toEqual([]);
    expect(await reasonFor('broker')).toContain('a worker under Kubernetes has no Docker engine');
  });

  test("a full quota refuses new sandboxes, and warm ones go on; so does a tenant's cap on claims", async () => {
    await addWorker({ SKILLYARD_KUBERNETES_TENANT_CLAIMS: '1' });
    const warm = admin;
    await shell(warm, 'true');
    expect((await shell(warm, 'true', { user: 'second' })).error.message).toContain(
      'the most that it may have',
    );
    admin = await trustingTenant(stack);
    await kubectl('create', 'quota', 'full', '--hard', 'pods=1', '-n', namespace.name);
    try {
      await until(async () => (await listObjects(namespace.name, 'quota'))[0].status.used);
      expect((await shell(admin, 'true')).error).toEqual({
        code: 'sandbox_unavailable',
        message: expect.stringContaining('exceeded quota: full'),
      });
      await until(async () => (await leftOver()).length === 0);
      expect((await shell(warm, 'true')).status).toBe('succeeded');
    } finally {
      await kubectl('delete', 'quota', 'full', '-n', namespace.name);
    }
  });

  test("a lost worker's pod that fills the quota is removed, and a claim that was restored is kept", async () => {
    const [{ id }] = await stack.sql('SELECT id FROM installation');
    const config = loadConfig({ ...stack.env, SKILLYARD_KUBERNETES_STORAGE_CLASS: 'none' });
    const cluster = await Cluster.open(namespace.name);
    const labels = { 'skillyard.install': id, 'skillyard.sandbox': 'lost', 'skillyard.worker': 'lost' };
    await cluster.createPod(
      buildClaimPod({ name: 'lost', labels, image: IMAGES.sandbox, config }, 'workspaces'),
    );
    await kubectl('create', 'quota', 'one', '--hard', 'pods=1', '-n', namespace.name);
    try {
      await until(async () => (await listObjects(namespace.name, 'quota'))[0].status.used);
      await addWorker();
      await until(() => stack.logs().split('exceeded quota: one').at(-1)?.includes('sandbox ready'));
      await until(async () => !(await reasonFor('shell')));
    } finally {
      await kubectl('delete', 'quota', 'one', '-n', namespace.name);
    }

    await new VolumeClaims(cluster, config, id).create({ tenantId: admin.tenantId, user: null });
    expect((await admin.call('shell', { command: 'true', timeout: 1 })).status).toBe('timed_out');
    expect(await leftOver()).toMatchObject([{ kind: 'PersistentVolumeClaim' }]);
  });

  test('while the API server is away calls say so, and afterwards nothing is left', async () => {
    const { cluster } = namespace.config.clusters[0];
    const api = new URL(cluster.server);
    const sockets: Socket[] = [];
    let isAway = false;
    const proxy = createServer((client) => {
      if (isAway) return void client.destroy();
      const server = connect(Number(api.port), api.hostname);
      sockets.push(...[client, server].map((socket) => socket.on('error', () => undefined)));
      client.pipe(server).pipe(client);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const server = `https://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
    const clusters = [
      { ...namespace.config.clusters[0], cluster: { ...cluster, server, 'tls-server-name': 'kubernetes' } },
    ];
    const KUBECONFIG = `${namespace.settings.KUBECONFIG}.proxied`;
    writeFileSync(KUBECONFIG, JSON.stringify({ ...namespace.config, clusters }));
    const worker = await addWorker({ KUBECONFIG, SKILLYARD_SANDBOX_IDLE_MS: '200' });
    const call = await shell(admin, SLEEPER, { waitMs: 0 });
    await started(admin);

    isAway = true;
    sockets.forEach((socket) => socket.destroy());

    const why = expect.stringContaining('The Kubernetes API does not answer');
    expect(await admin.ended(call)).toMatchObject({ status: 'failed', error: { message: why } });
    expect(await until(() => reasonFor('shell'))).toEqual(why);
    expect((await admin.call('calculate', { expression: '1 + 1' })).status).toBe('succeeded');

    isAway = false;
    await until(async () => (await shell(admin, 'ls started')).status === 'succeeded');
    await until(async () => (await listObjects(namespace.name, 'pods')).length === 0);
    await worker.stop();
    proxy.close();
  });

  test('where no NetworkPolicy is enforced, no code runs', async () => {
    await kubectl('delete', 'networkpolicy', 'deny-all', '-n', namespace.name);
    await addWorker();
    await until(() => reasonFor('shell'));
    expect(await admin.send('POST', '/v1/calls', { tool: 'shell', args: { command: 'true' } })).toMatchObject(
      {
        status: 503,
        body: { error: expect.stringContaining("it can reach the cluster's API") },
      },
    );
  });
});
