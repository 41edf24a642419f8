import { randomUUID } from 'node:crypto';
import type { Command } from 'commander';
import { unchecked } from '#shared/sdk';
import type { ModelInfo } from '#shared/contracts';
import { connect } from '../connect.js';
import { collect, parseJsonOption, readSecret } from '../io.js';
import { note, show, warn } from '../output.js';
import { addNotes } from './call.js';

export function runCommand(program: Command): void {
  program
    .command('run <prompt>')
    .description("have an agent work on a task with the tenant's model; Ctrl-C cancels it")
    .option('--tool <glob>', 'offer only such tools; may be repeated', collect)
    .option('--user <name>', 'the end user it is for')
    .option('--max-steps <count>', 'turns of the model', Number)
    .option('--max-tokens <count>', 'tokens over all turns', Number)
    .option('--max-seconds <count>', 'time in the model and in tools', Number)
    .action(async (prompt: string, { tool, ...options }: { tool?: string[] }) => {
      const client = connect();
      const body = { prompt, tools: tool, waitMs: 0, ...options };
      const { id } = await client.post('/v1/runs', { body, idempotencyKey: randomUUID() });
      process.once('SIGINT', () => void client.cancel(id).catch(() => process.exit(130)));
      try {
        for await (const { event, data } of client.follow(id))
          if (event === 'output') note(data.text.trimEnd());
      } catch {
        note('The progress stream broke. Still waiting for the run.');
      }
      await client.wait(id);
      const run = await client.get('/v1/runs/{id}', { params: { id } });
      show(run, run.output);
      await addNotes(client, run);
      if (run.status !== 'succeeded') process.exitCode = 1;
    });

  const model = program.command('model').description("manage the tenant's language model");
  const describe = (info: ModelInfo): void =>
    show(
      info,
      `${info.model} (${info.provider}) at ${info.baseUrl}; predictions ${info.predict ? 'on' : 'off'}${info.options ? `; options ${JSON.stringify(info.options)}` : ''}.`,
    );
  model
    .command('show', { isDefault: true })
    .description('print its settings')
    .action(async () => describe(await connect().get('/v1/model')));
  model
    .command('set <provider> <model>')
    .description(
      'set it: openai (any Chat Completions API), openai-responses, anthropic or gemini; the key comes from a prompt or stdin',
    )
    .option('--base-url <url>', "default: the provider's own")
    .option(
      '--options <json>',
      'fields for every request, such as {"reasoning":{"effort":"low"}}',
      parseJsonOption,
    )
    .option('--no-predict', 'do not have it predict the consequences of risky calls')
    .action(async (provider: string, name: string, options: object) => {
      const apiKey = (await readSecret('API key (empty to keep the stored one): ')) || undefined;
      const saved = await connect().put('/v1/model', {
        body: { provider: unchecked(provider), model: name, apiKey, ...options },
      });
      warn(saved);
      describe(saved);
    });
}
