import { dirname, resolve } from 'node:path';
import { build } from 'rolldown';
import { CLI_BUNDLE, outputPath } from './sources.js';

/**
 * The CLI's own files, and the modules that are slow to load. Other libs keep their own copy of these modules,
 * so none may have a class that is checked with `instanceof` across that line, as the SDK's error is.
 */
const INCLUDED = /^(\.|\/|zod$|#shared\/contracts$|#platform\/config$)/;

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
