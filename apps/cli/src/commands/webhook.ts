import { Option, type Command } from 'commander';
import { parseHeaderLines, type WebhookAttempt, type WebhookInfo } from '#shared/contracts';
import { connect } from '../connect.js';
import { collect, readSecret } from '../io.js';
import { note, show, table, warn } from '../output.js';

interface ChangeOptions {
  fromSeq?: string;
  type?: string[];
  allTypes?: true;
  header?: string[];
  clearHeaders?: true;
  format?: WebhookInfo['format'];
  secret?: true;
}

const describeOutcome = ({ error, status }: WebhookAttempt): string =>
  error ?? `Delivered (HTTP ${String(status)})`;

export function webhookCommand(program: Command): void {
  const webhook = program.command('webhook').description('send events to your own address');
  webhook
    .command('add <url>')
    .description('add a webhook and print its signing secret, once')
    .option('--type <type>', 'only such events; may be repeated', collect)
    .option('--header <line>', '"Name: value" to send too, such as a token; may be repeated', collect)
    .option('--from-seq <seq>', 'with --type audit.entry: the first entry to send')
    .option('--slack', 'send readable messages, for a Slack incoming webhook')
    .action(
      async (
        url: string,
        {
          type,
          header = [],
          slack,
          fromSeq,
        }: { type?: string[]; header?: string[]; slack?: true; fromSeq?: string },
      ) => {
        const body = {
          url,
          types: type,
          fromSeq: fromSeq === undefined ? undefined : Number(fromSeq),
          headers: parseHeaderLines(header),
          format: slack && ('slack' as const),
        };
        const created = await connect().post('/v1/webhooks', { body });
        note(`Added the webhook ${created.id}. Its signing secret is not shown again.`);
        warn(created);
        show(created, created.secret);
      },
    );
  webhook
    .command('list')
    .description('list webhooks, with how their deliveries stand')
    .action(async () => {
      const items = await connect().list('/v1/webhooks');
      const rows = items.map((item) => [
        item.id,
        item.url,
        item.lastDeliveredAt ?? 'never',
        String(item.pending),
        String(item.failed),
        String(item.nextSeq ?? ''),
        item.disabledAt ? 'Stopped: it answered 410 Gone. Add it again to resume.' : (item.lastError ?? ''),
      ]);
      show(items, table(['ID', 'URL', 'LAST DELIVERY', 'PENDING', 'FAILED', 'NEXT SEQ', 'ERROR'], rows));
    });
  webhook
    .command('change <id>')
    .description('change a webhook, which keeps its deliveries')
    .option('--type <type>', 'only such events, in place of its present ones; may be repeated', collect)
    .addOption(new Option('--all-types', 'every event but audit.entry').conflicts('type'))
    .option('--header <line>', '"Name: value", in place of all its headers; may be repeated', collect)
    .addOption(new Option('--clear-headers', 'remove its headers').conflicts('header'))
    .option('--from-seq <seq>', 'move its audit feed to this entry')
    .option('--format <format>', 'standard or slack')
    .option('--secret', 'ask for a new signing secret, or read it from stdin')
    .action(async (id: string, options: ChangeOptions) => {
      if (Object.keys(options).length === 0) throw new Error('Say what to change. See --help.');
      const { type, allTypes, header, clearHeaders, fromSeq, format, secret } = options;
      const body = {
        types: allTypes ? [] : type,
        headers: clearHeaders ? {} : header && parseHeaderLines(header),
        fromSeq: fromSeq === undefined ? undefined : Number(fromSeq),
        format,
        secret: secret && (await readSecret('Signing secret: ')),
      };
      const changed = await connect().patch('/v1/webhooks/{id}', { params: { id }, body });
      warn(changed);
      show(changed, 'Changed.');
    });
  webhook
    .command('deliveries <id>')
    .description("list a webhook's last 100 attempts, newest first")
    .action(async (id: string) => {
      const { items } = await connect().get('/v1/webhooks/{id}/deliveries', { params: { id } });
      const rows = items.map((item) => [item.at, item.type, String(item.attempt), describeOutcome(item)]);
      show(items, table(['TIME', 'EVENT', 'TRY', 'OUTCOME'], rows));
    });
  webhook
    .command('test <id>')
    .description('send a test event now')
    .action(async (id: string) => {
      const attempt = await connect().post('/v1/webhooks/{id}/test', { params: { id } });
      show(attempt, describeOutcome(attempt));
      if (attempt.error !== null) process.exitCode = 1;
    });
  webhook
    .command('remove <id>')
    .description('delete a webhook')
    .action(async (id: string) => {
      await connect().delete('/v1/webhooks/{id}', { params: { id } });
      show({ removed: id }, 'Removed.');
    });
}
