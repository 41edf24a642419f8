import type { Command } from 'commander';
import { describeNeeded, listRehearsalNotes, revealHidden, type Call } from '#shared/contracts';
import { connect } from '../connect.js';
import { show } from '../output.js';

function describeProgress({ approval }: Call): string[] {
  if (!approval?.needed) return [];
  const names = approval.decisions.map(({ by, name }) => name ?? by);
  return [...(names.length > 0 ? [`Approved by ${names.join(', ')}.`] : []), describeNeeded(approval.needed)];
}

export function describeRisk(call: Call): string {
  const { decision, risk, approval } = call;
  const rehearsal = risk?.rehearsal;
  const changes = (['created', 'modified', 'deleted'] as const).flatMap(
    (kind) => rehearsal?.[kind].map(({ path }) => `  ${kind} ${path}`) ?? [],
  );
  const lines = [
    decision.reason,
    ...(risk ? [`Risk: ${risk.level}. ${risk.reasons.join(' ')}`] : []),
    ...(rehearsal
      ? [changes.length > 0 ? 'In rehearsal it:' : 'In rehearsal it changed no file.', ...changes]
      : []),
    ...(rehearsal ? listRehearsalNotes(rehearsal) : []),
    ...(approval?.rehearsing ? ['It is still being rehearsed.'] : []),
    ...describeProgress(call),
  ];
  return revealHidden(lines.join('\n'));
}

function describe(call: Call): string {
  const who = call.user === null ? '' : ` for ${call.user}`;
  const heading = `${call.id}  ${call.tool} (${call.tier}) by ${call.keyName ?? call.keyId}${who}`;
  return revealHidden([heading, JSON.stringify(call.args, null, 2), describeRisk(call)].join('\n'));
}

export function approvalsCommand(program: Command): void {
  const approvals = program
    .command('approvals')
    .description('list and decide the calls that are held for approval');
  approvals
    .command('list', { isDefault: true })
    .description('show each held call with its arguments, risk and rehearsal')
    .option('--mine', 'only those that wait for you')
    .action(async ({ mine }: { mine?: true }) => {
      const query = { status: 'awaiting_approval', waitingForMe: mine } as const;
      const items = await connect().list('/v1/calls', { query });
      show(
        { items, nextCursor: null },
        items.map(describe).join('\n\n') || `No call is waiting for ${mine ? 'you' : 'approval'}.`,
      );
    });
  for (const verb of ['approve', 'reject'] as const) {
    approvals
      .command(`${verb} <id>`)
      .description(`${verb} a held call`)
      .option('--reason <text>', 'the agent receives it')
      .action(async (id: string, { reason }: { reason?: string }) => {
        const call = await connect()[verb](id, reason);
        const outcome = `The call is now ${call.status}. ${call.error?.message ?? ''}`.trim();
        show(call, revealHidden(describeProgress(call).join('\n')) || outcome);
        if (verb === 'approve' && call.status === 'rejected') process.exitCode = 1;
      });
  }
}
