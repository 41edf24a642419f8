import type { Command } from 'commander';
import { connect, connectAsOperator } from '../connect.js';
import { collect, readSecret } from '../io.js';
import { show, table } from '../output.js';
import { importSecrets, type ImportOptions } from '../skills/secret-import.js';
import { storeSecret } from '../skills/secret-store.js';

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
      const stored = await storeSecret(connect(), name, body);
      const hosts = stored.hosts.join(', ') || 'no host yet: add its skill and set it again, or give --host';
      const reach =
        stored.expose && stored.hosts.length === 0
          ? 'Code that is granted it gets the value'
          : `It may be sent to ${hosts}`;
      show(stored, `Saved ${name}${stored.replaced ? ', in place of its earlier value' : ''}. ${reach}.`);
    });
  secret
    .command('import <file>')
    .description('store the variables of a .env file that installed skills declare')
    .option('--user <name>', "make them one user's own")
    .option('-y, --yes', 'do not ask')
    .action(async (file: string, options: ImportOptions) => {
      const stored = await importSecrets(connect(), file, options);
      show(stored, `Saved ${stored.map(({ name }) => name).join(', ')}.`);
    });
  secret
    .command('list')
    .description('list secrets, without their values')
    .action(async () => {
      const secrets = await connect().list('/v1/secrets');
      const rows = secrets.map(({ name, user, hosts, inBody, expose }) => [
        name,
        user ?? '',
        hosts.join(', '),
        [inBody && 'in bodies', expose && 'exposed'].filter(Boolean).join(', '),
      ]);
      show(secrets, table(['NAME', 'USER', 'HOSTS', 'ALSO'], rows));
    });
  secret
    .command('remove <name>')
    .description('delete a secret')
    .option('--user <name>', "one user's own")
    .action(async (name: string, { user }: { user?: string }) => {
      await connect().delete('/v1/secrets/{name}', { params: { name }, query: { user } });
      show({ removed: name }, `Removed ${name}.`);
    });
  secret
    .command('rotate-master-key')
    .description('as the operator, move everything stored under the master key that the server now has')
    .action(async () => {
      const rotation = await connectAsOperator().post('/v1/master-key/rotate');
      show(rotation, `Moved ${rotation.moved} keys. The spare master keys are no longer needed.`);
    });
}
