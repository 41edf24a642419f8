import type { Command } from 'commander';
import { connect, connectAsOperator } from '../connect.js';
import { openConsole } from '../open-console.js';

export function consoleCommand(program: Command): void {
  program
    .command('console')
    .description('open the console in a browser, signed in')
    .option('--operator', 'as the operator: tenants, workers and queues')
    .option('--no-open', 'only print the link')
    .action(({ operator, open }: { operator?: boolean; open: boolean }) =>
      openConsole(operator ? connectAsOperator() : connect(), open),
    );
}
