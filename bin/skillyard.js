#!/usr/bin/env node
import module from 'node:module';
import { join } from 'node:path';
import { ENVIRONMENT_FILE, isClone, launch, ROOT } from './launch.js';
import { CLI_BUNDLE } from './sources.js';
import { buildPath, CACHE, NODE } from './toolchain.js';

const args = process.argv.slice(2);
const localServer = args[0] === 'serve' || args[0] === 'mcp';

if (localServer || isClone || parseInt(process.versions.node) < NODE.major) {
  launch('node', ['--enable-source-maps', join(ROOT, CLI_BUNDLE), ...args], { localServer });
} else {
  // Nothing has to be installed or built, so the command runs without the cost of a second process.
  process.env.PATH = buildPath(ENVIRONMENT_FILE);
  module.enableCompileCache(join(CACHE, 'compiled'));
  await import(`../${CLI_BUNDLE}`);
}
