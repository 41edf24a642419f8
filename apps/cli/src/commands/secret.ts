import type { Command } from 'commander';
import type { SecretInfo } from '#contracts';
import { connect } from '../connect.js';
import { collect, readSecret } from '../io.js';
import { show } from '../output.js';

export function secretCommand(program: Command): void {
  const secret = program.command('secret').description('manage the credentials that skills use');
  secret
    .command('set <name>')
    .description('set a secret, from a prompt or stdin')
    .option(
      '--host <host>',
      'a host it may be sent to; may be repeated (default: those in the skills that declare it)',
      collect,
    )
    .option('--user <name>', "make it one user's own")
    .option('--in-body', 'allow it in request bodies')
    .option('--expose', 'give code the real value instead of a placeholder')
    .action(async (name: string, { host, ...options }: { host?: string[] }) => {
      const body = { value: await readSecret(`Value of ${name}: `), hosts: host, ...options };
      const stored = await connect().request<SecretInfo>('PUT', `/v1/secrets/${encodeURIComponent(name)}`, {
        body,
      });
      const reach = stored.hosts.join(', ') || 'no host yet: add its skill and set it again, or give --host';
      show(stored, `Saved ${name}. It may be sent to ${reach}.`);
    });
}
