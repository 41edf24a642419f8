import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { loadConfig, required } from '#platform/config';
import { errorMessage } from '#shared/contracts';
import { note, show } from '../output.js';

const WAIT_MS = 300_000;
const RETRY_MS = 1000;

export function migrateCommand(program: Command): void {
  program
    .command('migrate')
    .description('bring the database at SKILLYARD_DATABASE_URL up to date, as every start does, and exit')
    .option('--wait', 'wait up to five minutes for Postgres to answer')
    .action(async ({ wait }: { wait?: boolean }) => {
      const { isDatabaseOutage, migrate } = await import('#platform/database');
      const url = required(loadConfig(), 'databaseUrl');
      const deadline = performance.now() + (wait ? WAIT_MS : 0);
      for (;;) {
        try {
          await migrate(url);
          break;
        } catch (error) {
          if (!isDatabaseOutage(error) || performance.now() > deadline) throw error;
          note(`Waiting for Postgres: ${errorMessage(error)}`);
          await sleep(RETRY_MS);
        }
      }
      show({ status: 'ok' }, 'The database is up to date.');
    });
}
