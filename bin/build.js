// Compiles what changed into dist/. SWC, because Nest needs decorator metadata.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { transformFile } from '@swc/core';
import { bundleCli } from './bundle-cli.js';
import { CONSOLE_PAGE, outputPath, staleSources } from './sources.js';

if (staleSources('.').prisma) {
  // Generating never runs the schema engine; naming any executable keeps Prisma from downloading one.
  execFileSync(
    process.execPath,
    ['node_modules/prisma/build/index.js', 'generate', '--schema=prisma/schema'],
    {
      env: { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath },
    },
  );
}

await Promise.all(
  staleSources('.').typescript.map(async (source) => {
    const { code } = await transformFile(source, { sourceMaps: 'inline', inlineSourcesContent: false });
    mkdirSync(dirname(outputPath(source)), { recursive: true });
    writeFileSync(outputPath(source), code);
  }),
);

if (staleSources('.').cli) await bundleCli();

if (staleSources('.').vite) {
  const { status, stdout, stderr } = spawnSync('node_modules/.bin/nx', [
    'run',
    'console:build',
    '--output-style=static',
  ]);
  if (status !== 0) throw new Error(`The console could not be built.\n${stdout}${stderr}`);
  // A page from Nx's cache may be older than the sources that were just checked out.
  utimesSync(CONSOLE_PAGE, new Date(), new Date());
}
