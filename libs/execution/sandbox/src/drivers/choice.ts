import { existsSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import writeAtomically from 'write-file-atomic';
import type { Config } from '#platform/config';
import { log } from '#platform/telemetry';
import { BubblewrapDriver } from './bubblewrap.js';
import { DockerDriver } from './docker.js';
import type { Driver } from './driver.js';
import { assertAnswers, openEngine } from './engine.js';

const fileOf = ({ home }: Config): string => join(home, 'sandbox');

async function nameOf(config: Config): Promise<string> {
  if (config.sandbox) return config.sandbox;
  if (existsSync(fileOf(config))) return (await readFile(fileOf(config), 'utf8')).trim();
  return assertAnswers(await openEngine()).then(
    () => 'docker',
    () => 'bubblewrap',
  );
}

/** The driver that is set, else the one that was remembered, else Docker if an engine answers. */
export async function chooseDriver(config: Config, installId: string, workerId: string): Promise<Driver> {
  return (await nameOf(config)) === 'docker'
    ? new DockerDriver(await openEngine(), config, installId, workerId)
    : new BubblewrapDriver(join(config.home, 'workspaces'), config.chromium);
}

/** Workspaces live with the driver, so one that has worked is kept even if an engine comes or goes. */
export async function rememberDriver(config: Config, { name }: Driver): Promise<void> {
  if (config.sandbox || existsSync(fileOf(config))) return;
  try {
    await mkdir(config.home, { recursive: true, mode: 0o700 });
    await writeAtomically(fileOf(config), `${name}\n`);
  } catch (err) {
    log.warn({ err }, 'sandbox driver not remembered');
  }
}
