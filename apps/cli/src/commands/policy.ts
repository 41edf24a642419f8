import type { Command } from 'commander';
import { unchecked } from '#shared/sdk';
import type { PolicyOutcome } from '#shared/contracts';
import { connect } from '../connect.js';
import { readJson } from '../io.js';
import { show, table, warn } from '../output.js';

function summary({ effect, tier, perHour, hosts, audited }: PolicyOutcome): string {
  return [effect, tier, audited && 'audited', perHour && `${perHour}/h`, hosts && `hosts [${hosts.join()}]`]
    .filter(Boolean)
    .join(', ');
}

export function policyCommand(program: Command): void {
  const policy = program.command('policy').description('read, try out and replace the policy');
  policy
    .command('show', { isDefault: true })
    .description('print the policy as JSON')
    .action(async () => {
      const current = await connect().get('/v1/policy');
      warn(current);
      show(current, JSON.stringify({ ...current, warnings: undefined }, null, 2));
    });
  policy
    .command('test <file>')
    .description('show which recent calls a draft would decide differently')
    .action(async (file: string) => {
      const replay = await connect().post('/v1/policy/test', {
        body: unchecked(await readJson(file)),
      });
      const rows = replay.changes.map(({ callId, tool, before, after }) => [
        callId,
        tool,
        summary(before),
        summary(after),
      ]);
      const changes = rows.length > 0 ? `\n${table(['CALL', 'TOOL', 'NOW', 'WITH THE DRAFT'], rows)}` : '';
      warn(replay);
      show(replay, `${rows.length} of ${replay.checked} recent calls would change.${changes}`);
    });
  policy
    .command('set <file>')
    .description('replace the policy from a JSON file, or stdin for "-"')
    .action(async (file: string) => {
      const saved = await connect().put('/v1/policy', {
        body: unchecked(await readJson(file)),
      });
      warn(saved);
      show(saved, `Saved policy version ${saved.version}.`);
    });
}
