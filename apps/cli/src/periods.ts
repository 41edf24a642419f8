import { InvalidArgumentError, type Command } from 'commander';
import { parsePeriodBound, type PeriodBound } from '#shared/contracts';

function createBoundParser(bound: PeriodBound): (text: string) => string {
  return (text) => {
    const value = parsePeriodBound(bound, text);
    if (value) return value;
    throw new InvalidArgumentError('Write a date or a time, such as 2030-01-31 or 2030-01-31T09:30:00Z.');
  };
}

/** Adds `--since` and `--until`. */
export function withPeriod(command: Command): Command {
  return command
    .option(
      '--since <time>',
      'from this date or time, which is local unless it names a zone',
      createBoundParser('since'),
    )
    .option('--until <time>', 'up to this time, or to the end of this date', createBoundParser('until'));
}
