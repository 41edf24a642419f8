import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const COMPILED = ['apps', 'libs', 'tests', 'tools'];
const PRISMA_CLIENT = 'libs/platform/database/src/generated/client.ts';
const CONSOLE = 'apps/console';
const CONSOLE_INPUTS = [CONSOLE, 'libs/shared/contracts/src', 'libs/shared/sdk/src'];
export const CONSOLE_PAGE = 'dist/console/index.html';
export const CLI_BUNDLE = 'dist/apps/cli/bundle/main.js';

function filesUnder(root, folder) {
  if (!existsSync(join(root, folder))) return [];
  return readdirSync(join(root, folder), { recursive: true }).map((file) => join(folder, file));
}

/** @param {string} source */
export function outputPath(source) {
  return join('dist', source.replace(/\.ts$/, '.js'));
}

/**
 * What has changed since it was last built.
 * @param {string} root
 */
export function staleSources(root) {
  const changedAt = (file) => statSync(join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const sources = COMPILED.flatMap((folder) => filesUnder(root, folder)).filter(
    (file) => /(?<!\.spec|\.d)\.ts$/.test(file) && !file.startsWith(CONSOLE),
  );
  const typescript = sources.filter((file) => changedAt(file) > changedAt(outputPath(file)));
  const prisma = filesUnder(root, 'prisma/schema').some((file) => changedAt(file) > changedAt(PRISMA_CLIENT));
  const consoleBuiltAt = changedAt(CONSOLE_PAGE);
  const vite = CONSOLE_INPUTS.flatMap((folder) => filesUnder(root, folder)).some(
    (file) => changedAt(file) > consoleBuiltAt,
  );
  const bundledAt = changedAt(CLI_BUNDLE);
  const cli = [
    ...sources.filter((file) => /^(apps\/cli|libs)\//.test(file)),
    'package-lock.json',
    'bin/bundle-cli.js',
  ].some((file) => changedAt(file) > bundledAt);
  return { typescript, prisma, vite, cli, any: prisma || vite || cli || typescript.length > 0 };
}
