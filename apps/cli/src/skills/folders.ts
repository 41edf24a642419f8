import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Skillyard } from '#shared/sdk';
import { loadConfig } from '#platform/config';
import { listSkills } from './listing.js';
import { describeStart } from './reports.js';

/** The folders that `serve` watches, by precedence: the given folders, the project's, the user's. */
export function foldersToWatch(given: string[]): string[] {
  for (const folder of given) {
    if (!existsSync(folder)) throw new Error(`There is no folder ${folder}.`);
    if (resolve(folder).includes(','))
      throw new Error(`A skills folder cannot have a comma in its path: ${folder}`);
  }
  const feral = process.env.FERAL_HOME ?? join(homedir(), '.feral');
  const project = ['workspace/skills', '.fliiq/skills'];
  const user = [
    join(feral, 'skills'),
    join(feral, 'plugins'),
    join(homedir(), '.fliiq/skills'),
    '/data/skills',
  ];
  const folders = [...given, ...loadConfig().skillFolders, ...project, ...user].map((folder) =>
    resolve(folder),
  );
  return [...new Set(folders)].filter((folder) => !folder.includes(','));
}

/** A missing folder is reported only if a setting names it. */
export async function reportFolders(client: Skillyard): Promise<string> {
  await client.post('/api/skills/reload');
  return describeStart(await listSkills(client), loadConfig().skillFolders);
}
