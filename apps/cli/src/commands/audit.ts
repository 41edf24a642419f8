import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import { unchecked } from '#shared/sdk';
import { parseAuditLines, verifyChain } from '#shared/audit-chain';
import { checkpointSchema, isJsonObject, type Checkpoint } from '#shared/contracts';
import { connect } from '../connect.js';
import { openInput, readJson, save } from '../io.js';
import { abbreviate, note, show, table } from '../output.js';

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
  audit
    .command('list')
    .description('show the latest entries')
    .option('--limit <count>', 'how many', '20')
    .action(async ({ limit }: { limit: string }) => {
      const page = await connect().get('/v1/audit', { query: { limit: unchecked(limit) } });
      const rows = page.items.map(({ seq, at, action, details }) => [
        String(seq),
        at,
        action,
        abbreviate(JSON.stringify(details), 60),
      ]);
      show(page, table(['SEQ', 'AT', 'ACTION', 'DETAILS'], rows));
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
      const verdict = await verifyChain(
        parseAuditLines(createInterface({ input: openInput(file), crlfDelay: Infinity })),
        trust,
      );
      show(
        verdict,
        verdict.intact
          ? `Intact: ${verdict.entries} entries, exported at ${verdict.exportedAt}, signed by ${verdict.checkpoint.publicKey}.`
          : `Not intact. ${verdict.error}`,
      );
      if (!verdict.intact) process.exitCode = 1;
      else if (!publicKey && !checkpoint)
        note("That key is the file's own word. Add --public-key or --checkpoint to prove who signed it.");
    });
}
