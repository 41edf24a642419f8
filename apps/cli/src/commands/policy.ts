import type { Command } from 'commander';
import { ifUnchanged, unchecked } from '#shared/sdk';
import { asObject, type PolicyOutcome } from '#shared/contracts';
import { connect } from '../connect.js';
import { readJson } from '../io.js';
import { note, show, table, warn } from '../output.js';

function summarizeOutcome({
  effect,
  approval,
  tier,
  perHour,
  per,
  hosts,
  tcp,
  secrets,
  audited,
}: PolicyOutcome): string {
  const approvers = approval && `${approval.count ?? 1} of [${approval.from.join()}]`;
  const limit = perHour && `${perHour}/h${per ? ` per ${per}` : ''}`;
  const lists = Object.entries({ hosts, tcp, secrets }).map(
    ([name, list]) => list && `${name} [${list.join()}]`,
  );
  return [effect, approvers, tier, audited && 'audited', limit, ...lists].filter(Boolean).join(', ');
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
    .description('show which recent calls and refusals a draft would decide differently')
    .action(async (file: string) => {
      const replay = await connect().post('/v1/policy/test', {
        body: unchecked(await readJson(file)),
      });
      const rows = replay.changes.map(({ callId, refused, tool, before, after }) => [
        callId,
        refused ? `${tool} (refused)` : tool,
        summarizeOutcome(before),
        summarizeOutcome(after),
      ]);
      const changes = rows.length > 0 ? `\n${table(['CALL', 'TOOL', 'NOW', 'WITH THE DRAFT'], rows)}` : '';
      warn(replay);
      if (replay.skipped > 0) note(`Refusals whose arguments were not kept are left out: ${replay.skipped}.`);
      show(replay, `${rows.length} of ${replay.checked} recent calls would change.${changes}`);
    });
  policy
    .command('set <file>')
    .description('replace the policy from a JSON file, or stdin for "-"')
    .option('--if-unchanged', 'refuse if the policy has moved on from the "version" in the file')
    .action(async (file: string, options: { ifUnchanged?: true }) => {
      const body = await readJson(file);
      const { version } = asObject(body);
      const base = typeof version === 'number' ? version : undefined;
      if (options.ifUnchanged && base === undefined)
        throw new Error('--if-unchanged needs the "version" that "skillyard policy show" prints.');
      const saved = await connect().put('/v1/policy', {
        body: unchecked(body),
        headers: options.ifUnchanged && ifUnchanged(`"${base}"`),
      });
      if (base !== undefined && base < saved.version - 1)
        note(
          `Warning: the file was made from version ${base}, and it replaced version ${saved.version - 1}.`,
        );
      warn(saved);
      show(saved, `Saved policy version ${saved.version}.`);
    });
}
