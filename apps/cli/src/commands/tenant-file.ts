import type { Command } from 'commander';
import type * as Actions from '../tenant-file/actions.js';

/** The skill loaders behind these commands are slow to import, and other commands do not need them. */
const load = (): Promise<typeof Actions> => import('../tenant-file/actions.js');

const PRUNE = 'also remove what an earlier apply made and the file no longer has';

export function tenantFileCommands(program: Command): void {
  program
    .command('export [file]')
    .description('write the tenant as a YAML file with its skills beside it, or print it all as one')
    .option('--force', 'replace files that exist')
    .action(async (file: string | undefined, options: { force?: true }) =>
      (await load()).exportFile(file, options),
    );
  program
    .command('plan <file>')
    .description('show what apply would change; exits 2 if there is anything')
    .option('--prune', PRUNE)
    .action(async (file: string, options: { prune?: true }) => (await load()).planFile(file, options));
  program
    .command('apply <file>')
    .description('make the tenant match a file')
    .option('--prune', PRUNE)
    .option(
      '--keys-file <file>',
      'where new keys and signing secrets are added (default: applied/TENANT.env in the home)',
    )
    .action(async (file: string, options: { prune?: true; keysFile?: string }) =>
      (await load()).applyFile(file, options),
    );
}
