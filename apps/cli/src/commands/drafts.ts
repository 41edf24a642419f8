import type { Command } from 'commander';
import { unchecked } from '#shared/sdk';
import { revealHidden } from '#shared/contracts';
import { connect } from '../connect.js';
import { readJson } from '../io.js';
import { abbreviate, show, table, warn } from '../output.js';

export function draftsCommand(program: Command): void {
  const drafts = program.command('drafts').description('review learned, generated, proposed and kept skills');
  drafts
    .command('list', { isDefault: true })
    .description('list the drafts that wait for review')
    .action(async () => {
      const items = await connect().list('/v1/drafts');
      const rows = items.map(({ id, name, origin, description }) => [
        id,
        name,
        origin,
        abbreviate(description, 60),
      ]);
      show(
        { items, nextCursor: null },
        rows.length > 0 ? table(['ID', 'NAME', 'ORIGIN', 'DESCRIPTION'], rows) : 'No draft is waiting.',
      );
    });
  drafts
    .command('show <id>')
    .description("print a draft's evidence and files")
    .action(async (id: string) => {
      const draft = await connect().get('/v1/drafts/{id}', { params: { id } });
      const files = Object.entries(draft.files).map(([path, text]) => `--- ${path}\n${text}`);
      const steps = draft.steps.map(({ tool, tier }, index) => [String(index + 1), tool, tier ?? 'gone']);
      const tables = steps.length > 0 ? [table(['STEP', 'TOOL', 'TIER'], steps)] : [];
      warn(draft);
      const parts = [`Evidence: ${JSON.stringify(draft.evidence, null, 2)}`, ...tables, ...files];
      show(draft, revealHidden(parts.join('\n\n').replaceAll('\r\n', '\n')));
    });
  drafts
    .command('keep <call> <name>')
    .description('queue a run_code call that succeeded for review as a skill')
    .requiredOption('--description <text>', 'what it does, for the models that will call it')
    .option('--schema <file>', "the JSON Schema of its args (default: from the call's own)")
    .action(
      async (
        callId: string,
        name: string,
        { description, schema }: { description: string; schema?: string },
      ) => {
        const inputSchema = schema === undefined ? undefined : await readJson(schema);
        const draft = await connect().post('/v1/drafts', {
          body: { callId, name, description, inputSchema: unchecked(inputSchema) },
        });
        show(draft, `${name} waits for review. To install it: skillyard drafts approve ${draft.id}`);
      },
    );
  for (const [verb, done] of [
    ['approve', 'Installed'],
    ['reject', 'Rejected'],
  ] as const) {
    drafts
      .command(`${verb} <name>`)
      .description(`${verb} a draft, by name or id`)
      .action(async (name: string) => {
        const reply = await connect().post(`/api/skills/${verb}`, {
          body: { skill_id: name },
        });
        warn(reply);
        show(reply, `${done} ${reply.skill_id}.`);
      });
  }
}
