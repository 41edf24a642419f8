import type { Command } from 'commander';
import { parseAuditLines, verifyChain } from '#shared/audit-chain';
import {
  checkpointSchema,
  findAuditPerson,
  isJsonObject,
  readLines,
  revealHidden,
  type AuditSearch,
  type Checkpoint,
} from '#shared/contracts';
import { connect } from '../connect.js';
import { openInput, readJson, save } from '../io.js';
import { abbreviate, note, show, table, warn } from '../output.js';
import { readUpTo } from '../paging.js';
import { withPeriod } from '../periods.js';

const OMISSIONS =
  'The chain leaves out calls of unaudited tiers and most refusals, and lists outcomes under the worker. See "skillyard calls".';

interface Filters extends Pick<AuditSearch, 'action' | 'person' | 'since' | 'until'> {
  key?: string;
  entry?: string;
  search?: string;
}

function withFilters(command: Command): Command {
  return withPeriod(command)
    .option('--key <id>', 'done with this key')
    .option('--person <email-or-id>', 'done by this person, or with their grants and keys')
    .option('--action <name>', 'such as key.created')
    .option('--entry <number>', 'only this entry')
    .option('--search <text>', 'in the action, actor or details');
}

function toSearch({ key, entry, search, ...filters }: Filters): AuditSearch {
  return {
    ...filters,
    q: search,
    actor: key && `key:${key}`,
    seq: entry === undefined ? undefined : Number(entry),
  };
}

async function warnOfFilters(filters: Filters): Promise<void> {
  warn(await connect().get('/v1/audit', { query: { ...toSearch(filters), limit: 1 } }));
}

/** Reads a checkpoint from a file, from JSON text, or from a log line that holds the JSON. */
async function readCheckpoint(given: string): Promise<Checkpoint> {
  const json: unknown = given.trimStart().startsWith('{') ? JSON.parse(given) : await readJson(given);
  const parsed = checkpointSchema.safeParse((isJsonObject(json) && json.checkpoint) || json);
  if (!parsed.success)
    throw new Error('--checkpoint is not a checkpoint. Get one with "skillyard audit checkpoint".');
  return parsed.data;
}

export function auditCommand(program: Command): void {
  const audit = program.command('audit').description('read, export and verify the audit chain');
  withFilters(audit.command('list'))
    .description('show the latest entries')
    .option('--limit <count>', 'how many', '20')
    .action(async ({ limit, ...filters }: Filters & { limit: string }) => {
      const client = connect();
      const page = await readUpTo(limit, (query) =>
        client.get('/v1/audit', { query: { ...toSearch(filters), ...query } }),
      );
      const rows = page.items.map(({ seq, at, actor, action, details }) => [
        String(seq),
        at,
        action,
        abbreviate(revealHidden(JSON.stringify(details)), 60),
        revealHidden(findAuditPerson(details) ?? actor),
      ]);
      if (rows.length === 0) await warnOfFilters(filters);
      show(page, table(['SEQ', 'AT', 'ACTION', 'DETAILS', 'BY'], rows));
      if (page.nextCursor) note('There are older ones. Raise --limit, or use "skillyard audit csv".');
      if (filters.key ?? filters.person) note(OMISSIONS);
    });
  withFilters(audit.command('csv [file]'))
    .description('write the entries that match as CSV, to stdout unless a file is named')
    .action(async (file: string | undefined, filters: Filters) => {
      await warnOfFilters(filters);
      await save(
        await connect().send('GET', '/v1/audit/export.csv', { query: toSearch(filters) }),
        file ?? '-',
      );
      note(OMISSIONS);
    });
  audit
    .command('export [file]')
    .description('write the chain as JSON Lines, to stdout unless a file is named')
    .action(async (file: string | undefined) =>
      save(await connect().send('GET', '/v1/audit/export'), file ?? '-'),
    );
  audit
    .command('checkpoint')
    .description('print a signed checkpoint over the chain so far, to keep somewhere else')
    .action(async () => {
      const checkpoint = await connect().get('/v1/audit/checkpoint');
      show(checkpoint, JSON.stringify(checkpoint));
    });
  audit
    .command('verify <file>')
    .description('check an export, offline, and name the first bad entry')
    .option('--public-key <hex>', 'the key that must have signed it')
    .option(
      '--checkpoint <file>',
      'a checkpoint that you kept, which it must contain (a file, or the JSON itself)',
    )
    .action(async (file: string, { publicKey, checkpoint }: { publicKey?: string; checkpoint?: string }) => {
      if (publicKey !== undefined && !/^[\da-f]{64}$/i.test(publicKey))
        throw new Error('--public-key must be 64 hex digits.');
      const trust = {
        publicKey,
        checkpoint: checkpoint === undefined ? undefined : await readCheckpoint(checkpoint),
      };
      const verdict = await verifyChain(parseAuditLines(readLines(openInput(file))), trust);
      show(
        verdict,
        verdict.intact
          ? `Intact: ${verdict.entries} entries, exported at ${verdict.exportedAt}, signed by ${verdict.checkpoint.publicKey}, for the tenant ${verdict.checkpoint.tenantId}.`
          : `Not intact. ${verdict.error}`,
      );
      if (!verdict.intact) process.exitCode = 1;
      else if (!publicKey && !checkpoint)
        note("That key is the file's own word. Add --public-key or --checkpoint to prove who signed it.");
    });
}
