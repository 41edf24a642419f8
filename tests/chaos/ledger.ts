import { createReadStream, createWriteStream, type WriteStream } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { finished } from 'node:stream/promises';
import type { Stack } from '../support/stack.js';

const BATCH_ROWS = 20_000;
const MAX_EXAMPLES = 5;

/** A list on disk, since the test runner's memory must not grow with the run and Postgres is often away. */
class Journal<Row> {
  count = 0;
  private readonly file: WriteStream;

  constructor(
    folder: string,
    private readonly table: string,
    private readonly columns: string,
  ) {
    this.file = createWriteStream(join(folder, `${table}.jsonl`));
  }

  add(row: Row) {
    this.count++;
    this.file.write(`${JSON.stringify(row)}\n`);
  }

  async copyTo(stack: Stack) {
    await finished(this.file.end());
    await stack.sql(`CREATE UNLOGGED TABLE ${this.table} (${this.columns})`);
    const lines: string[] = [];
    const flush = () =>
      stack.sql(`INSERT INTO ${this.table} SELECT * FROM json_populate_recordset(NULL::${this.table}, $1)`, [
        `[${lines.splice(0).join()}]`,
      ]);
    for await (const line of createInterface({ input: createReadStream(this.file.path) }))
      if (lines.push(line) === BATCH_ROWS) await flush();
    await flush();
    await stack.sql(`ANALYZE ${this.table}`);
  }
}

/** What the test runner sees go wrong by itself. The rest is found in the database afterwards. */
const WATCHED = [
  'keys answered with two calls',
  'wrong results',
  'states silently split or replaced',
  'programs that did not succeed',
  'programs that misreport their calls',
  'calls released without two approvers',
  'files changed on their way',
  'secrets in replies',
  'secrets sent to Redis',
  'unexpected refusals',
  'answers other than a 503 within 2 s while a store was down',
] as const;

/** What clients were told and what servers saw, kept apart from the product's own records. */
export class Ledger {
  readonly accepted;
  readonly effects;
  /** By kind of work, how many calls succeeded. */
  readonly successes = new Map<string, number>();
  readonly violations = new Map(WATCHED.map((name) => [name, { count: 0, examples: [] as string[] }]));

  constructor(folder: string) {
    this.accepted = new Journal<{ id: string; tag: string; told: string; has_effect: boolean }>(
      folder,
      'chaos.accepted',
      'id uuid, tag text, told text, has_effect boolean',
    );
    this.effects = new Journal<{ tag: string }>(folder, 'chaos.effects', 'tag text');
  }

  report(name: (typeof WATCHED)[number], example: unknown) {
    const found = this.violations.get(name)!;
    if (found.count++ >= MAX_EXAMPLES) return;
    found.examples.push(JSON.stringify(example).slice(0, 1000));
    console.error(`Found ${name}: ${found.examples.at(-1)}`);
  }

  async copyTo(stack: Stack) {
    await stack.sql('CREATE SCHEMA chaos');
    await this.accepted.copyTo(stack);
    await this.effects.copyTo(stack);
  }
}
