import { setTimeout as sleep } from 'node:timers/promises';
import { Skillyard, SkillyardError } from '#shared/sdk';
import type { Api } from '../support/api.js';
import { until } from '../support/until.js';

const UNFINISHED = ['queued', 'running'];
const USERS = ['ann', 'bob'];
const KERNELS = ['first', 'second'];
/** Gives the id of this copy of the kernel. The line in the file is the call's side effect. */
const cell = (tag: string) => `import uuid
copy = globals().get("copy") or uuid.uuid4().hex
with open("effects", "a") as file: print("${tag}", file=file)
print(copy)`;

interface Sent {
  tag: string;
  call: any;
}

/** A kernel is split if a copy answers after another has, or takes over without any call being told. */
function countSplits(calls: Sent[]) {
  const copies: string[] = [];
  let [splits, wasTold] = [0, true];
  for (const { call } of calls) {
    wasTold ||= Boolean(call.restarted);
    const copy = call.status === 'succeeded' && call.data.stdout.trim();
    if (!copy) continue;
    if (copy !== copies.at(-1)) {
      if (copies.includes(copy) || !wasTold) splits++;
      copies.push(copy);
    }
    wasTold = false;
  }
  return splits;
}

/** Keeps calls of each lane flowing until `stop`, which checks what became of them. */
export function startTraffic(admin: Api) {
  const client = new Skillyard({ url: admin.url, key: admin.key, retries: 0 });
  const run = Date.now();
  const surprises: string[] = [];
  let [isOver, sentCount] = [false, 0];

  /** Repeats one idempotent request until its call has ended. */
  async function send(tool: string, args: Record<string, unknown>, tag: string, user?: string) {
    const ids = new Set<string>();
    for (const deadline = Date.now() + 300_000; Date.now() < deadline; await sleep(200)) {
      try {
        const options = { idempotencyKey: tag, user, waitMs: 2000, signal: AbortSignal.timeout(5000) };
        const call = await client.submit(tool, args, options);
        if (ids.add(call.id).size > 1) surprises.push(`${tag} has two calls`);
        if (!UNFINISHED.includes(call.status)) return call;
      } catch (error) {
        if (error instanceof SkillyardError && ![0, 503].includes(error.status))
          surprises.push(error.message);
      }
    }
    return { status: 'lost' };
  }

  async function repeat(name: string, next: (tag: string) => Promise<unknown>) {
    const sent: Sent[] = [];
    for (; !isOver; await sleep(200)) {
      const tag = `${run}-${name}-${sent.length}`;
      sent.push({ tag, call: await next(tag) });
      sentCount++;
    }
    return sent;
  }

  const quick = repeat('quick', (tag) => send('calculate', { expression: '1 + 1' }, tag));
  const shells = USERS.map((user) =>
    repeat(user, (tag) => send('shell', { command: `sleep 0.5; echo ${tag} >>effects` }, tag, user)),
  );
  const kernels = KERNELS.map((kernel, index) =>
    repeat(kernel, (tag) => send('python_exec', { kernel, code: cell(tag) }, tag, USERS[index])),
  );

  return {
    count: () => sentCount,
    async stop() {
      isOver = true;
      const counted = (await Promise.all([...shells, ...kernels])).flat();
      const all = [...(await quick), ...counted];
      const files = await Promise.all(
        USERS.map((user) => until(() => admin.get(`/v1/files/effects?user=${user}`))),
      );
      const effects = Map.groupBy(files.join('').split('\n').filter(Boolean), (tag) => tag);
      const endings = Map.groupBy(all, ({ call }) => call.error?.code ?? call.status);
      return {
        endings: Object.fromEntries([...endings].map(([ending, { length }]) => [ending, length])),
        restarts: counted.filter(({ call }) => call.restarted).length,
        violations: {
          'calls lost': endings.get('lost')?.length ?? 0,
          'effects repeated': [...effects.values()].filter(({ length }) => length > 1).length,
          'successes with no effect': counted.filter(
            ({ tag, call }) => call.status === 'succeeded' && !effects.has(tag),
          ).length,
          'kernels split': (await Promise.all(kernels)).reduce((sum, calls) => sum + countSplits(calls), 0),
          'unexpected answers': surprises.length,
          'audit chains broken': Number(!(await admin.get('/v1/audit/verify')).intact),
        },
      };
    },
  };
}
