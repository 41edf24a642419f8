import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { KIB } from '#shared/contracts';
import { writeRandomProgram } from '../programs/random-program.js';
import type { Api } from '../support/api.js';
import type { Client, Order } from './client.js';
import type { Ledger } from './ledger.js';
import { options } from './options.js';
import type { Outside } from './servers.js';
import { StateHistory } from './state.js';
import type { Tenants } from './tenants.js';

/** One in so many quick calls has a counted effect. */
const EFFECT_EVERY = 14;

const KERNEL_CODE = `import uuid
state = globals().setdefault("state", [uuid.uuid4(), 0])
state[1] += 1
print(*state)`;

/** One closed loop. */
export interface Workload {
  kind: string;
  caller: Api;
  /** The mean pause between steps, which keeps costly kinds from taking the processors. */
  pauseMs: number;
  step(client: Client, tag: string): Promise<unknown>;
}

const times = <Value>(length: number, make: (index: number) => Value) =>
  Array.from({ length }, (_, index) => make(index));

export function listWorkloads(tenants: Tenants, outside: Outside, ledger: Ledger): Workload[] {
  const { stateful, coding, governed, noisy, people } = tenants;

  async function callQuickly(client: Client, tag: string) {
    const number = client.pick(1e9);
    const hasEffect = number % EFFECT_EVERY === 0;
    const call = await client.call(
      hasEffect
        ? { tool: 'effects__now', args: { tag }, tag, hasEffect }
        : { tool: 'calculate', args: { expression: `${number} + 1` }, tag },
    );
    const data = call.data as { tag?: string; value?: number };
    if (call.status === 'succeeded' && (hasEffect ? data.tag !== tag : data.value !== number + 1))
      ledger.report('wrong results', call);
  }

  function runShell(client: Client, tag: string) {
    const command = `curl -sf -H "authorization: Bearer $TOKEN" -d '{"tag":"${tag}"}' ${outside.url}/now`;
    return client.call({ tool: 'shell', args: { command }, tag, hasEffect: true });
  }

  function countIn(order: (tag: string) => Omit<Order, 'tag'>): Workload['step'] {
    const history = new StateHistory();
    return async (client, prefix) => {
      const tags = times(1 + client.pick(3), (index) => `${prefix}-${index}`);
      const batch = await Promise.all(tags.map((tag) => client.call({ ...order(tag), tag })));
      const flaw = history.add(batch);
      const told = batch.map(({ id, status, output, restarted }) => ({ id, status, output, restarted }));
      if (flaw) ledger.report('states silently split or replaced', [prefix, flaw, told]);
    };
  }

  /** The tags of a program's effects start with its own tag. */
  async function runProgram(client: Client, tag: string) {
    const args = { code: writeRandomProgram(client.pick, 1 + client.pick(5)), args: { name: tag } };
    const { id, status, error, data } = await client.call({ tool: 'run_code', args, tag });
    if (status !== 'succeeded') return ledger.report('programs that did not succeed', [id, status, error]);
    const path = `/v1/calls?parentId=${id}&status=succeeded&limit=200`;
    const { items } = JSON.parse(String((await client.send({ method: 'GET', path })).bytes));
    const made = items.map((child: { args: { tag: string } }) => child.args.tag).sort();
    const claimed = (data as { result: { succeeded: string[] } }).result.succeeded.sort();
    if (!isDeepStrictEqual(made, claimed))
      ledger.report('programs that misreport their calls', [made, claimed]);
  }

  /** The asker's approval and a repeated approval must not count. A second person then decides. */
  async function askForApproval(client: Client, tag: string) {
    const order = { tool: 'effects__guarded', args: { tag }, tag, hasEffect: true };
    const held = await client.submit(order, 0);
    const decide = (person: Api, verb: string) =>
      client
        .as(person)
        .send({ method: 'POST', path: `/v1/calls/${held.id}/${verb}`, body: {}, expected: [403, 409] });
    await Promise.all([people.asker, people.first, people.first].map((person) => decide(person, 'approve')));
    const { status: early } = await client.read(held);
    const isApproved = client.pick(4) > 0;
    await decide(people.second, isApproved ? 'approve' : 'reject');
    const { status, approval } = await client.finish(order, held);
    const approvers = approval!.decisions.filter(({ approved }) => approved).map(({ name }) => name);
    const expected = ['first@example.com', ...(isApproved ? ['second@example.com'] : [])];
    if (
      early !== 'awaiting_approval' ||
      (status === 'rejected') === isApproved ||
      !isDeepStrictEqual(approvers, expected)
    )
      ledger.report('calls released without two approvers', [held.id, early, status, approval]);
  }

  /** Into the workspace, through a sandbox, and back both as a file and as an artifact. */
  async function moveFile(client: Client, tag: string) {
    const content = randomBytes(1 + client.pick(600 * KIB));
    // A transfer whose worker or sandbox is lost fails, and is safe to repeat.
    const file = { path: `/v1/files/${tag}.bin`, passing: [502, 504] };
    await client.send({ ...file, method: 'PUT', body: content });
    const call = await client.call({ tool: 'shell', args: { command: `cp ${tag}.bin out/` }, tag });
    const artifact = call.artifacts.find(({ name }) => name.endsWith(`${tag}.bin`));
    if (call.status === 'succeeded' && !artifact) ledger.report('files changed on their way', call);
    for (const path of [file.path, ...(artifact ? [artifact.url] : [])]) {
      const { status, bytes } = await client.send({ ...file, method: 'GET', path, expected: [404] });
      if (!bytes.equals(content))
        ledger.report('files changed on their way', [path, status, bytes.length, content.length]);
    }
    for (const path of [file.path, `/v1/files/out/${tag}.bin`])
      await client.send({ ...file, method: 'DELETE', path, expected: [404] });
  }

  /** A burst of calls, more sleepers than a worker gives a tenant slots for, and text that is slow to judge. */
  function makeNoise(client: Client, prefix: string) {
    const burst = (count: number, tool: string, args: object) =>
      times(count, (index) => client.call({ tool, args, tag: `${prefix}-${tool}-${index}` }));
    const slow = { tool: 'echo', args: { message: 'many small words '.repeat(18_000) }, dryRun: true };
    return Promise.all([
      ...burst(4 * options.connections, 'datetime', {}),
      ...burst(7, 'shell', { command: 'sleep 2' }),
      client.send({ method: 'POST', path: '/v1/calls', body: slow, expected: [403] }),
    ]);
  }

  const kernel = countIn(() => ({ tool: 'python_exec', args: { kernel: 'main', code: KERNEL_CODE } }));
  const stdio = countIn(() => ({ tool: 'stdio__count', args: {} }));
  const remote = countIn((tag) => ({
    tool: 'remote__count',
    args: { tag },
    session: 'main',
    hasEffect: true,
  }));
  return [
    ...times(options.connections, (index) => ({
      kind: 'quick',
      caller: [stateful, coding, governed][index % 3]!,
      pauseMs: 0,
      step: callQuickly,
    })),
    { kind: 'kernel', caller: stateful, pauseMs: 1500, step: kernel },
    { kind: 'stdio', caller: stateful, pauseMs: 1500, step: stdio },
    { kind: 'remote', caller: governed, pauseMs: 1000, step: remote },
    { kind: 'approval', caller: people.asker, pauseMs: 1500, step: askForApproval },
    { kind: 'program', caller: coding, pauseMs: 3000, step: runProgram },
    { kind: 'shell', caller: coding, pauseMs: 1500, step: runShell },
    { kind: 'file', caller: governed, pauseMs: 4000, step: moveFile },
    { kind: 'noise', caller: noisy, pauseMs: 30_000, step: makeNoise },
  ];
}
