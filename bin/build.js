// Compiles what changed into dist/. SWC, because Nest needs decorator metadata.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { transformFile } from '@swc/core';
import { outputPath, staleSources } from './sources.js';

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

if (staleSources('.').vite) {
  const { build } = await import('vite');
  await build({ configFile: 'apps/console/vite.config.js' });
}
