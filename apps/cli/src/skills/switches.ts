import type { Command } from 'commander';

/** The flags of an install. They parse to `SkillSwitches`, in which one that is left out is undefined. */
export function addSwitchOptions(install: Command): Command {
  return install
    .option('--enabled', 'enable it, even if it was disabled')
    .option('--no-enabled', 'install it disabled')
    .option('--repeatable', 'let its calls start again when their worker is lost')
    .option('--no-repeatable', 'never start its calls again');
}
