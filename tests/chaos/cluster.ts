// npm run chaos:cluster -- --cut COMMAND --mend COMMAND --stores-on NODE [--seconds 70]
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Release } from '../cluster/release.js';
import { startTraffic } from '../cluster/traffic.js';
import { listObjects, runProgram } from '../support/cluster.js';
import { until } from '../support/until.js';

const text = { type: 'string' } as const;
const { values } = parseArgs({
  options: { cut: text, mend: text, 'stores-on': text, seconds: { ...text, default: '70' } },
});
const { cut, mend, 'stores-on': node } = values;
if (!cut || !mend || !node)
  throw new Error(
    'Give --cut and --mend, the commands that unplug a node and plug it in, and --stores-on, another node.',
  );

const release = new Release();
const onSafeNode = { nodeSelector: { 'kubernetes.io/hostname': node } };
const sandboxPods = () => listObjects(release.sandboxNamespace, 'pods');
try {
  await release.deploy({
    postgres: onSafeNode,
    redis: onSafeNode,
    sandbox: { sharedClaim: { enabled: true } },
    env: { SKILLYARD_SANDBOX_IDLE_MS: 10_000, SKILLYARD_INSTANCE_IDLE_MS: 30_000 },
  });
  const admin = await release.api(node);
  const traffic = startTraffic(admin);
  const flow = async () => {
    const before = traffic.count();
    await until(() => traffic.count() > before + 200, 300_000);
  };
  await flow();
  const nodes = (await sandboxPods()).map(({ spec }) => spec.nodeName);
  console.error(`Cutting a node off, with sandboxes on ${nodes.join(', ')}`);
  await runProgram('sh', ['-c', cut]);
  const beforeCut = traffic.count();
  await sleep(Number(values.seconds) * 1000);
  console.error(`Mending it, after ${traffic.count() - beforeCut} calls have ended without it`);
  await runProgram('sh', ['-c', mend]);
  await flow();
  const { endings, restarts, violations } = await traffic.stop();
  await until(async () => (await sandboxPods()).length === 0, 180_000).catch(() => undefined);
  const found = { ...violations, 'pods left': (await sandboxPods()).length };
  console.log(`Calls: ${JSON.stringify(endings)}. Kernels restarted: ${restarts}`);
  for (const [name, count] of Object.entries(found)) console.log(`${count} ${name}`);
  process.exitCode = Number(Object.values(found).some(Boolean));
} finally {
  await release.remove();
}
