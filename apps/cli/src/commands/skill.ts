import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import type { Command } from 'commander';
import type { InstalledSkill } from '#contracts';
import { connect } from '../connect.js';
import { show } from '../output.js';

export function skillCommand(program: Command): void {
  const skill = program.command('skill').description('install and manage skills');
  skill
    .command('add <path>')
    .description('install a skill')
    .action(async (path: string) => {
      const files = { [basename(path)]: await readFile(path, 'utf8') };
      const installed = await connect().request<InstalledSkill>('POST', '/v1/skills', { body: { files } });
      show(
        installed,
        `Installed ${installed.name} ${installed.version}: ${installed.tools.map(({ name }) => name).join(', ')}`,
      );
    });
}
