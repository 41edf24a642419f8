import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { installEffects } from '../support/counting-skill.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { writeRandomProgram } from './random-program.js';

let stack: Stack;
let admin: Api;

const start = (code: string, args?: object) => admin.call('run_code', { code, args }, { waitMs: 0 });
const ended = (call: { id: string }) =>
  until(async () => {
    const latest = await admin.ended(call);
    return latest.finishedAt && latest;
  }, 150_000);
const run = async (code: string, args?: object) => ended(await start(code, args));

beforeAll(async () => {
  stack = await Stack.start({
    SKILLYARD_SANDBOX_SLOTS: '1',
    SKILLYARD_LIVE_PROGRAMS: '4',
    SKILLYARD_PROGRAM_COMPUTE_MS: '4000',
    SKILLYARD_SANDBOX_MEMORY_BYTES: String(192 * 2 ** 20),
    SKILLYARD_LEASE_MS: '3000',
  });
  await stack.waitForSandboxStatus();
  admin = await stack.tenant();
}, 900_000);
afterAll(() => stack.stop());

test('an endless loop, a memory bomb and endless nesting each end with their own message', async () => {
  const nest = 'await tools.run_code({ code: args.code, args });';
  expect(await run('console.log("began"); for (;;);')).toMatchObject({
    output: 'began\n',
    error: { code: 'compute_limit' },
  });
  expect((await run('for (const all = []; ; ) all.push(Array(1e6).fill(0.5));')).error.code).toBe(
    'memory_limit',
  );
  expect((await run(nest, { code: nest })).error.message).toContain('only 4 levels deep');
}, 120_000);

test('a program that polls until the limit on timers is told of its unhandled error', async () => {
  const code = `let done; tools.nothing().then(() => (done = true));
    while (!done) await new Promise((resolve) => setTimeout(resolve, 1));`;
  expect((await run(code)).error).toEqual({
    code: 'timer_limit',
    message: expect.stringMatching(/1000 times. Line 1: Unhandled .*tool_not_found/),
  });
}, 120_000);

test('the CLI runs a program, prints declarations, and keeps the program as a draft', async () => {
  const cli = async (...args: string[]) =>
    (await runCli(args, { SKILLYARD_URL: admin.url, SKILLYARD_KEY: admin.key })).stdout;
  expect(await cli('call', 'run_code', 'code=console.log("hi"); return args.n + 1', 'args:={"n":1}')).toBe(
    'hi\n2\n',
  );
  expect(await cli('tools', '--typescript', 'calculate')).toContain('calculate(args: {');
  const [{ id }] = (await admin.get('/v1/calls')).items;
  const keepWithSchema = ['drafts', 'keep', id, 'odd', '--description', 'Odd.', '--schema', '-'];
  expect(
    await runCli(
      keepWithSchema,
      { SKILLYARD_URL: admin.url, SKILLYARD_KEY: admin.key },
      '[{"type":"object"}]',
    ),
  ).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('inputSchema'),
  });
  expect(await cli('drafts', 'keep', id, 'next', '--description', 'Adds one.')).toContain(
    'next waits for review',
  );
}, 60_000);

test('a timer wakes a parked program whose child is still held', async () => {
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'datetime', effect: 'ask' }] });
  const call = await start(`
    const winner = await Promise.race([tools.datetime(), new Promise((resolve) => setTimeout(resolve, 5000, 'timer'))]);
    throw new Error(winner);`);
  expect(await ended(call)).toMatchObject({ attempt: 2, error: { message: 'Line 3: Error: timer' } });
}, 60_000);

test('with one sandbox slot, 50 programs that call python_exec all finish', async () => {
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'python_exec', effect: 'allow' }] });
  const code = 'return Number((await tools.python_exec({ code: `print(${args.n} * 2)` })).output);';
  const numbers = [...Array(50).keys()];
  const calls = await Promise.all(numbers.map((n) => run(code, { n })));
  expect(calls.map(({ data, error }) => error ?? data.result)).toEqual(numbers.map((n) => n * 2));
}, 180_000);

test('random programs give the same result when their worker is killed, and no effect happens twice', async () => {
  let draws = 0;
  const pick = (limit: number) => hash('sha256', `replay ${draws++}`, 'buffer').readUInt32BE() % limit;
  const kills: number[] = [];
  const victims: Promise<unknown>[] = [];
  // The worker dies as an effect arrives, or a few milliseconds on.
  const effects = await installEffects(admin, (count) => {
    if (count < (kills[0] ?? Infinity) || stack.workers.length <= victims.length) return;
    kills.shift();
    const victim = stack.workers.at(-1)!;
    victims.push(
      sleep(pick(15))
        .then(() => victim.stop('SIGKILL'))
        .then(() => stack.addWorker()),
    );
  });
  const programs = Array.from({ length: 6 }, () => writeRandomProgram(pick, 6));
  const calm = await Promise.all(programs.map((code, index) => run(code, { name: `calm${index}` })));
  expect(calm.map(({ error, data }) => error ?? data.result.failed)).toEqual(programs.map(() => []));
  const { length: effectCount } = effects.upstream.requests;

  for (const third of [0, 1])
    kills.push(effectCount + Math.ceil((effectCount * (third + pick(90) / 100)) / 3));
  const shaken = await Promise.all(programs.map((code, index) => run(code, { name: `shaken${index}` })));
  expect(await Promise.all(victims)).toHaveLength(2);

  expect(new Set(effects.tags()).size).toBe(effects.tags().length);
  for (const [index, { error, data }] of shaken.entries()) {
    expect(error).toBeNull();
    const { total, succeeded, failed } = data.result;
    expect(failed.filter(({ status }: any) => status !== 'interrupted')).toEqual([]);
    if (failed.length === 0) expect(total).toBe(calm[index].data.result.total);
    expect(succeeded.length + failed.length).toBe(calm[index].data.result.succeeded.length);
    const certain = effects
      .tags()
      .filter((tag) => tag.startsWith(`shaken${index} `) && !failed.some((lost: any) => lost.tag === tag));
    expect(certain.sort()).toEqual(succeeded.sort());
  }
}, 240_000);
