import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Command } from 'commander';
import { connect } from '../connect.js';
import { save } from '../io.js';
import { show } from '../output.js';

interface Options {
  user?: string;
}

export function fileCommand(program: Command): void {
  const file = program
    .command('file')
    .description('move files into and out of the workspace, which tools see as /data');
  const subcommand = (usage: string, description: string): Command =>
    file.command(usage).description(description).option('--user <name>', "that user's workspace");

  subcommand('put <file> [path]', 'upload a file, or stdin for "-"').action(
    async (source: string, given: string | undefined, { user }: Options) => {
      if (source === '-' && !given) throw new Error('Give the path to store stdin at.');
      const path = given ?? basename(source);
      const content = new Blob([await (source === '-' ? buffer(process.stdin) : readFile(source))]);
      await connect().putFile(path, content, user);
      const stored = path.replace(/^\/(data\/)?/, '/data/');
      show({ path, size: content.size }, `Uploaded ${stored} (${content.size} bytes).`);
    },
  );
  subcommand('get <path> [file]', 'download a file; it is printed unless a file is named').action(
    async (path: string, target: string | undefined, { user }: Options) =>
      save(await connect().getFile(path, user), target ?? '-'),
  );
  subcommand('delete <path>', 'delete a file').action(async (path: string, { user }: Options) => {
    await connect().deleteFile(path, user);
    show({ path }, `Deleted ${path}.`);
  });
}
