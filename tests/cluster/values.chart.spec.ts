import { expect, test } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { CHART, runProgram } from '../support/cluster.js';

/** Needs no cluster. */
async function render(values: object) {
  const args = ['template', 'skillyard', CHART, '--set', 'image=a,sandbox.image=b', '-f', '-'];
  const text = await runProgram('helm', args, JSON.stringify(values));
  const objects = parseAllDocuments(text).map((document) => document.toJS());
  const pod = objects.find(
    (object) => object?.kind === 'Deployment' && object.metadata.name === 'skillyard-gateway',
  ).spec.template.spec;
  const env = Object.fromEntries(pod.containers[0].env.map(({ name, value }: any) => [name, value]));
  return { pod, env, warnings: text.match(/(?<=^# WARNING: ).*/gm) ?? [] };
}

test('P8: an empty value leaves its variable to envFrom, and the others are named', async () => {
  const { env, warnings } = await render({ envFrom: [{ secretRef: { name: 'mine' } }] });
  for (const name of ['SANDBOX_RUNTIME', 'BROWSER_IMAGE', 'KUBERNETES_POD']) {
    expect(env).not.toHaveProperty(`SKILLYARD_${name}`);
    expect(warnings[0]).not.toContain(name);
  }
  expect(warnings).toEqual([
    expect.stringMatching(/^envFrom cannot set.*DATABASE_URL.*MASTER_KEY.*PUBLIC_URL/),
  ]);

  const given = await render({ sandbox: { runtimeClass: 'gvisor', pod: { priorityClassName: 'low' } } });
  expect(given.env).toMatchObject({
    SKILLYARD_SANDBOX_RUNTIME: 'gvisor',
    SKILLYARD_KUBERNETES_POD: '{"priorityClassName":"low"}',
  });
});

test.each([
  [{}, 55, [9464, 9090]],
  [
    { SKILLYARD_DRAIN_MS: 1_200_000, SKILLYARD_PORT: 8080, SKILLYARD_METRICS_PORT: '9000' },
    1225,
    [9000, 8080],
  ],
])("P8: a pod's grace period and ports follow the env %j", async (env, seconds, ports) => {
  const { pod, warnings } = await render({ env });
  expect(pod.terminationGracePeriodSeconds).toBe(seconds);
  expect(pod.containers[0].ports.map(({ containerPort }: any) => containerPort)).toEqual(ports);
  expect(warnings).toEqual([]);
});

test('P8: a value that has no effect is warned of, and not refused', async () => {
  const { warnings } = await render({
    env: { SKILLYARD_WORKER_LANES: 'sandbox' },
    masterKey: 'm'.repeat(48),
    existingSecrets: { masterKey: { name: 'mine', key: 'master' } },
    ingress: { host: 'skillyard.test', tlsSecret: 'tls' },
  });
  expect(warnings.map((warning) => warning.split(' has no effect')[0])).toEqual([
    'env.SKILLYARD_WORKER_LANES',
    'masterKey',
    'ingress.host',
    'ingress.tlsSecret',
  ]);
});
