import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import type { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { CHART, kubectl, listObjects, runProgram } from '../support/cluster.js';
import { until } from '../support/until.js';
import { Release } from './release.js';
import { startTraffic } from './traffic.js';

const MINUTES = 60_000;
const ONE = { replicas: 1 };
const SMALL = { gateway: ONE, workers: { 'in-process': ONE, sandbox: ONE } };

const COUNTER = `
import { createInterface } from 'node:readline';
let count = 0;
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  const result = {
    initialize: () => ({ protocolVersion: '2025-11-25', capabilities: { tools: {} } }),
    'tools/list': () => ({ tools: [{ name: 'next', inputSchema: { type: 'object' } }] }),
    'tools/call': () => ({ content: [{ type: 'text', text: String(++count) }] }),
  }[method]?.();
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'No' } }) }));
}`;

const release = new Release();
const folder = mkdtempSync(join(tmpdir(), 'chart-'));
const inGateway = [
  'exec',
  '-i',
  '-n',
  release.namespace,
  'deployment/skillyard-gateway',
  '-c',
  'gateway',
  '--',
];
let admin: Api;

beforeAll(async () => {
  await release.deploy();
  admin = await release.api();
}, 9 * MINUTES);
afterAll(async () => {
  rmSync(folder, { recursive: true });
  await release.remove();
});

test(
  "with only the images named, the README's tour passes and the doctor knows the cluster",
  async () => {
    // The tour's server is on loopback, so each worker that may call it gets one.
    const workers = (await release.list('pods', 'worker-in-process')).map(({ metadata }) => metadata.name);
    const script = `source tests/smoke/common.sh
      skillyard() { kubectl ${inGateway.join(' ')} skillyard "$@"; }
      node() {
        for pod in ${workers.join(' ')}; do
          kubectl exec -n ${release.namespace} $pod -c worker -- sh -c 'node "$0" >/dev/null 2>&1 &' "$@"
        done
      }
      first_screen`;
    await runProgram('bash', ['-c', script]);

    const doctor = await kubectl(...inGateway, 'skillyard', 'doctor');
    expect(doctor).toMatch(new RegExp(`cluster +ok +Kubernetes v1.*${release.sandboxNamespace}`));
  },
  5 * MINUTES,
);

test('a tenant is applied from a file, and a kernel, an MCP server and a held call work', async () => {
  const file = join(folder, 'tenant.yaml');
  const connector = { name: 'counter', mcp: { command: 'node', args: ['counter.mjs'] } };
  const tenant = {
    policy: { rules: [{ tool: 'write_file', effect: 'ask' }] },
    connectors: [{ files: { 'connector.json': JSON.stringify(connector), 'counter.mjs': COUNTER } }],
  };
  writeFileSync(file, stringify(tenant));
  const env = { SKILLYARD_URL: admin.url, SKILLYARD_KEY: admin.key, SKILLYARD_HOME: folder };
  expect(await runCli(['apply', file], env)).toMatchObject({ code: 0 });
  expect(await runCli(['plan', file], env)).toMatchObject({ code: 0 });
  const agent = await admin.withKey({ maxTier: 'RESTRICTED' });
  const finish = async (tool: string, args?: object) => agent.ended(await agent.call(tool, args));

  const held = await agent.call('write_file', { path: 'approved', content: 'yes' }, { waitMs: 0 });
  await Promise.all([finish('python_exec', { kernel: 'k', code: 'x = 6' }), finish('counter__next')]);
  expect((await finish('python_exec', { kernel: 'k', code: 'x * 7' })).output).toBe('42\n');
  expect((await finish('counter__next')).output).toBe('2');
  expect(held.status).toBe('awaiting_approval');
  await admin.ok('POST', `/v1/calls/${held.id}/approve`, {});
  expect((await agent.ended(held)).status).toBe('succeeded');
  expect(await admin.get('/v1/files/approved')).toBe('yes');
});

describe('over time', () => {
  test(
    'an upgrade under load loses no call and keeps the keys, one of them now from an existing Secret',
    async () => {
      const keys = await release.keys();
      const names = async () =>
        (await release.list('pods', 'worker-sandbox')).map(({ metadata }) => metadata.name);
      const before = await names();
      const operatorKey = 'o'.repeat(32);
      await kubectl(
        'create',
        'secret',
        'generic',
        'mine',
        '-n',
        release.namespace,
        `--from-literal=key=${operatorKey}`,
      );
      const traffic = startTraffic(admin);
      await until(() => traffic.count() > 30);

      await release.deploy({
        ...SMALL,
        existingSecrets: { operatorKey: { name: 'mine', key: 'key' } },
        drainSeconds: 40,
      });
      await until(async () => (await names()).every((name) => !before.includes(name)), MINUTES);

      const { endings, violations } = await traffic.stop();
      expect(Object.keys(endings)).toEqual(['succeeded']);
      expect(Object.entries(violations).filter(([, count]) => count > 0)).toEqual([]);
      expect(await release.keys()).toEqual(keys);
      expect(
        (await admin.send('GET', '/v1/workers', undefined, { authorization: `Bearer ${operatorKey}` }))
          .status,
      ).toBe(200);
      await expect(release.deploy({ masterKey: 'm'.repeat(32) })).rejects.toThrow('would be lost');
    },
    9 * MINUTES,
  );

  test(
    'the master key, the database and the workspaces outlast an uninstall',
    async () => {
      const keys = await release.keys();
      await release.helm(['uninstall', 'skillyard', '--wait']);
      const isRunning = ({ status }: any) => status.phase === 'Running';
      await until(
        async () => !(await listObjects(release.sandboxNamespace, 'pods')).some(isRunning),
        MINUTES,
      );

      await release.deploy(SMALL);

      await until(() => admin.get('/readyz'));
      expect(await release.keys()).toEqual(keys);
      expect(await admin.get('/v1/audit/verify')).toMatchObject({ intact: true });
      expect(await until(() => admin.get('/v1/files/approved'))).toBe('yes');
    },
    9 * MINUTES,
  );
});

test('values are checked, and the cluster accepts every optional part', async () => {
  const render = (values: object) =>
    release.helm(['template', 'other', CHART, '--set', 'image=a,sandbox.image=b', '-f', '-'], values);
  await expect(render({ gateway: { replica: 3 } })).rejects.toThrow('replica');
  await expect(render({ operatorKey: 'short' })).rejects.toThrow('operatorKey');

  const autoscaling = { enabled: true };
  const manifests = await render({
    databaseUrl: 'postgresql://db.test/skillyard',
    existingSecrets: { redisUrl: { name: 'mine', key: 'redis' } },
    env: { SKILLYARD_MAX_DISK_BYTES: 2 ** 34 },
    ingress: { enabled: true, host: 'skillyard.test', tlsSecret: 'tls' },
    gateway: { autoscaling },
    workers: { sandbox: { autoscaling } },
    sandbox: { namespace: release.sandboxNamespace, quota: { pods: 100 }, sharedClaim: { enabled: true } },
  });
  expect(manifests).toContain('value: "17179869184"');
  expect(manifests).not.toMatch(/StatefulSet|redis-server/);
  const accepted = await runProgram(
    'kubectl',
    ['apply', '--server-side', '--force-conflicts', '--dry-run=server', '-o', 'name', '-f', '-'],
    manifests,
  );
  expect(accepted).toMatch(/horizontalpodautoscaler.*worker-sandbox/);
});
