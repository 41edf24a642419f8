import { dirname, resolve } from 'node:path';
import { build } from 'rolldown';
import { CLI_BUNDLE, outputPath } from './sources.js';

/** Files that an included module imports by path, and what every command imports. All else is imported as usual. */
const INCLUDED = /^(\.|\/|zod$|#shared\/(contracts|sdk)$|#platform\/config$)/;

/**
 * Joins the compiled CLI into a few files for each command, without the code that the command does not use.
 * Loading zod and the contracts file by file takes longer than all the rest of a call.
 */
export async function bundleCli() {
  await build({
    input: resolve(outputPath('apps/cli/src/main.ts')),
    platform: 'node',
    external: (specifier) => !INCLUDED.test(specifier),
    treeshake: { moduleSideEffects: false },
    output: { dir: dirname(CLI_BUNDLE), cleanDir: true },
  });
}
