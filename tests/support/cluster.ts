import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

export const CHART = 'infra/helm/skillyard';
/** Both must already be on the cluster's nodes. */
export const IMAGES = {
  product: process.env.TEST_IMAGE ?? 'skillyard:compose',
  sandbox: process.env.TEST_SANDBOX_IMAGE ?? 'skillyard-sandbox:compose',
};

/** Set by `npm run test:cluster`: the sandbox tests then use the cluster that `KUBECONFIG` names. */
export const isOnCluster = process.env.TEST_ON_CLUSTER === 'true';

export async function runProgram(program: string, args: string[], input = '') {
  const running = promisify(execFile)(program, args, { maxBuffer: 1 << 26 });
  running.child.stdin!.on('error', () => undefined).end(input);
  return (await running).stdout;
}

export const kubectl = (...args: string[]) => runProgram('kubectl', args);

export async function listObjects(namespace: string, kind: string, selector = ''): Promise<any[]> {
  return JSON.parse(await kubectl('get', kind, '-n', namespace, '-l', selector, '-o', 'json')).items;
}

/** The chart's sandbox namespace, and settings for a worker that has only the rights that the chart gives. */
export async function createSandboxNamespace(values: object = {}) {
  const name = `skillyard-${randomBytes(4).toString('hex')}`;
  const all = { image: IMAGES.product, sandbox: { image: IMAGES.sandbox, namespace: name, ...values } };
  const template = ['template', name, CHART, '-n', 'default', '-s', 'templates/sandboxes.yaml', '-f', '-'];
  await runProgram('kubectl', ['create', '-f', '-'], await runProgram('helm', template, JSON.stringify(all)));
  const account = `${name}-worker-sandbox`;
  await kubectl('create', 'serviceaccount', account, '-n', 'default');
  const config = JSON.parse(await kubectl('config', 'view', '--minify', '--flatten', '-o', 'json'));
  config.users[0].user = { token: (await kubectl('create', 'token', account, '-n', 'default')).trim() };
  const file = join(JSON.parse(process.env.TEST_STORES!).folder, `${name}.json`);
  writeFileSync(file, JSON.stringify(config), { mode: 0o600 });
  return {
    name,
    config,
    settings: {
      KUBECONFIG: file,
      SKILLYARD_SANDBOX: 'kubernetes',
      SKILLYARD_SANDBOX_IMAGE: IMAGES.sandbox,
      SKILLYARD_KUBERNETES_NAMESPACE: name,
    },
    async remove() {
      await kubectl('delete', 'serviceaccount', account, '-n', 'default');
      await kubectl('delete', 'namespace', name, '--wait=false');
    },
  };
}
export type SandboxNamespace = Awaited<ReturnType<typeof createSandboxNamespace>>;
