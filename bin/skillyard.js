#!/usr/bin/env node
import { join } from 'node:path';
import { launch, ROOT } from './launch.js';

const args = process.argv.slice(2);
launch('node', ['--enable-source-maps', join(ROOT, 'dist/apps/cli/src/main.js'), ...args], {
  stores: args[0] === 'serve' || args[0] === 'mcp',
});
