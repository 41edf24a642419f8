import { setTimeout as sleep } from 'node:timers/promises';
import { createSandboxNamespace } from '../support/cluster.js';
import { drive, heading, IDLE_AFTER_MS, report, residentMib, takeTurns, timed } from './load.js';
import { newAgent, startProduct } from './product.js';
import { PYTHON, SHELL } from './speed.js';

/** Needs a Docker engine, and a cluster as `npm run test:cluster` does. The two drivers take turns. */
export async function cluster() {
  const namespace = await createSandboxNamespace();
  const stacks = await Promise.all([namespace.settings, {}].map((settings) => startProduct(settings)));
  await Promise.all(stacks.map((stack) => stack.waitForSandboxStatus()));
  await sleep(IDLE_AFTER_MS);
  const idle = stacks.map(({ workers }) => residentMib(workers[0]!));
  const agents = await Promise.all(stacks.map(async (stack) => (await newAgent(stack)).agent));
  const compare = async (
    name: string,
    measure: (agent: (typeof agents)[0]) => Promise<number>,
    target = '',
  ) => {
    const [inPod, inContainer] = await takeTurns(3, [() => measure(agents[0]!), () => measure(agents[1]!)]);
    report(name, inPod, inContainer, inPod / inContainer, target);
  };
  heading('Kubernetes against Docker', 'Work', 'Kubernetes', 'Docker', 'Ratio', 'Target');
  for (const [name, work] of [['python_exec', PYTHON] as const, ['shell', SHELL] as const]) {
    for (const agent of agents) await drive(agent, work, 1, 150);
    await compare(
      `Warm \`${name}\`, p50 ms`,
      async (agent) => (await drive(agent, work, 1, 100)).p50,
      '2 or less',
    );
  }
  let users = 0;
  await compare("A new user's first call, ms", (agent) =>
    timed(() => agent.call('shell', { command: 'true' }, { user: `u${users++}` })),
  );
  report('An idle worker, MiB', idle[0]!, idle[1]!, idle[0]! / idle[1]!, 'Each under 250');
  await Promise.all(stacks.map((stack) => stack.stop()));
  await namespace.remove();
}
