import { spawn } from 'node:child_process';
import { mkdirSync, openSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { shippedPath } from '#platform/config';
import type { Home } from '../local/index.js';
import { note } from '../output.js';

const POLL_MS = 100;

/** Starts `serve` if it is not running. The server outlives this process, since other clients may use it. */
export async function ensureServer(home: Home): Promise<void> {
  const outputFile = home.path('serve.out');
  let child;
  if (!home.running()) {
    mkdirSync(home.folder, { recursive: true, mode: 0o700 });
    const output = openSync(outputFile, 'w', 0o600);
    child = spawn(process.execPath, [shippedPath('dist/apps/cli/bundle/main.js'), 'serve'], {
      detached: true,
      stdio: ['ignore', output, output],
    });
    child.unref();
    note(`Starting Skillyard. It keeps running until: kill ${child.pid ?? ''}`);
  }
  while (!home.running()?.url) {
    const isStarting = home.running() ?? (child?.exitCode === null && child.signalCode === null);
    if (!isStarting)
      throw new Error(`Skillyard did not start. ${child ? readFileSync(outputFile, 'utf8').trim() : ''}`);
    await sleep(POLL_MS);
  }
}
