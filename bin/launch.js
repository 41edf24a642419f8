// The launcher has no dependencies and runs on Node 20, so that it can fetch everything else.
import { spawn, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { staleSources } from './sources.js';
import { digestFile, ensureToolchain } from './toolchain.js';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));
export const ENVIRONMENT_FILE = join(ROOT, 'environment.yml');
export const isClone = existsSync(join(ROOT, 'nx.json'));

/** Set-up prints to stderr, which leaves stdout to the command itself. */
function prepare(program, args, env) {
  const { status } = spawnSync(program, args, { cwd: ROOT, env, stdio: ['ignore', 2, 2] });
  if (status !== 0) throw new Error(`"${program} ${args.join(' ')}" failed.`);
}

function installPackages(env) {
  const stamp = join(ROOT, 'node_modules/.skillyard-lock');
  const lock = digestFile(join(ROOT, 'package-lock.json'));
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === lock) return;
  console.error('Installing packages...');
  // No dependency needs its install script, and Prisma's would download an engine.
  const flags = ['--ignore-scripts', '--no-save', '--include=dev', '--no-global', '--no-dry-run'];
  prepare('npm', ['install', ...flags, '--loglevel=error'], env);
  writeFileSync(stamp, lock);
}

/**
 * @param {string} program
 * @param {string[]} args
 * @param {{ localServer?: boolean, development?: boolean, linters?: boolean }} needs
 */
export function launch(program, args, needs) {
  // Host name lookups get half of these threads. Node's default of four is too few to share among tenants.
  const env = { UV_THREADPOOL_SIZE: '16', ...process.env, CHECKPOINT_DISABLE: '1' };
  try {
    env.PATH = ensureToolchain(ENVIRONMENT_FILE, needs);
    if (needs.development) env.PATH += delimiter + join(ROOT, 'node_modules/.bin');
    if (isClone) {
      installPackages(env);
      if (staleSources(ROOT).any) prepare('node', ['bin/build.js'], env);
    }
  } catch (error) {
    console.error(error.message);
    process.exit(1);
  }
  const child = spawn(program, args, { env, stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal));
  child.on('exit', (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
}
