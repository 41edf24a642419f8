import assert from 'node:assert';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { Client } from 'undici';
import type { ServiceProcess } from '../../apps/cli/src/local/index.js';
import type { Api } from '../support/api.js';

export interface Work {
  /** Default: `/v1/calls`. */
  path?: string;
  headers?(connection: number): Record<string, string>;
  request(index: number): object;
  check(reply: any, index: number): void;
}

export const CALCULATE: Work = {
  request: (index) => ({ tool: 'calculate', args: { expression: `${index} * 2 + 1` } }),
  check: ({ data }, index) => assert.equal(data.value, index * 2 + 1),
};

const percentile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)]!;
export const median = (values: number[]) => percentile(values, 0.5);

export async function repeat<Value>(times: number, work: () => Promise<Value>) {
  const values: Value[] = [];
  while (values.length < times) values.push(await work());
  return values;
}

export async function timed(work: () => Promise<unknown>) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** Measures each contender in turn, so that a change in the machine's speed falls on all. Gives each one's median. */
export async function takeTurns<const Measures extends (() => Promise<number>)[]>(
  rounds: number,
  measures: Measures,
) {
  const figures = measures.map((): number[] => []);
  await repeat(rounds, async () => {
    for (const [index, measure] of measures.entries()) figures[index]!.push(await measure());
  });
  return figures.map(median) as { [Index in keyof Measures]: number };
}

/** Makes calls over `connections` closed loops, as the SDK would, and checks every reply. `limit` is a count or a time. */
export async function drive(
  api: Pick<Api, 'url' | 'key'>,
  work: Work,
  connections: number,
  limit: number | { seconds: number },
) {
  const latencies: number[] = [];
  let next = 0;
  const call = async (client: Client, connection: number, index: number) => {
    const headers = {
      authorization: `Bearer ${api.key}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'idempotency-key': randomUUID(),
      ...work.headers?.(connection),
    };
    const { body } = await client.request({
      method: 'POST',
      path: work.path ?? '/v1/calls',
      headers,
      body: JSON.stringify(work.request(index)),
    });
    // MCP may answer with a stream of one event.
    const text = await body.text();
    const reply = JSON.parse(text.slice(text.indexOf('{')));
    if (reply.id === undefined || reply.error) assert.fail(JSON.stringify(reply));
    work.check(reply, index);
  };
  const startedAt = performance.now();
  const hasMore = () =>
    typeof limit === 'number' ? next < limit : performance.now() - startedAt < limit.seconds * 1000;
  const loop = async (_: unknown, connection: number) => {
    const client = new Client(api.url);
    while (hasMore()) latencies.push(await timed(() => call(client, connection, next++)));
    await client.close();
  };
  await Promise.all(Array.from({ length: connections }, loop));
  const perSecond = (next / (performance.now() - startedAt)) * 1000;
  return { calls: next, perSecond, p50: median(latencies), p99: percentile(latencies, 0.99) };
}

/** A process counts as idle this long after its start, when V8 has given back what the start left over. */
export const IDLE_AFTER_MS = 20_000;

export function residentMib({ child }: ServiceProcess) {
  return Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))![1]) / 1024;
}

export function report(...cells: (string | number)[]) {
  console.log(
    `| ${cells.map((cell) => (typeof cell === 'number' ? Number(cell.toPrecision(3)) : cell)).join(' | ')} |`,
  );
}

export function heading(title: string, ...columns: string[]) {
  console.log(`\n## ${title}\n`);
  report(...columns);
  report(...columns.map(() => '---'));
}
