import { existsSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import writeAtomically from 'write-file-atomic';
import { SETTING_GROUPS, settingsSchema, variableName, type Config, type Settings } from '#platform/config';
import { log } from '#platform/telemetry';
import { BubblewrapDriver } from './bubblewrap.js';
import { DockerDriver } from './docker.js';
import type { Driver } from './driver.js';
import { assertEngineAnswers, openEngine } from './docker-engine.js';
import { Cluster } from './kubernetes/cluster.js';
import { KubernetesDriver } from './kubernetes/kubernetes.js';

const KUBERNETES_SETTINGS = Object.keys(SETTING_GROUPS.Kubernetes) as (keyof Settings)[];
const IGNORED_SETTINGS: Record<Driver['name'], (keyof Settings)[]> = {
  docker: KUBERNETES_SETTINGS,
  bubblewrap: [
    'sandboxImage',
    'browserImage',
    'buildNetwork',
    'sandboxRuntime',
    'sandboxCpus',
    ...KUBERNETES_SETTINGS,
  ],
  kubernetes: ['buildNetwork'],
};

/** Warnings for the settings that were changed from their defaults, and that this driver does not read. */
export function checkDriverSettings(config: Settings, driver: Driver['name']): string[] {
  const warnings = IGNORED_SETTINGS[driver]
    .filter((name) => !isDeepStrictEqual(config[name], settingsSchema.shape[name].parse(undefined)))
    .map((name) => `${variableName(name)} has no effect on sandboxes, since their driver is ${driver}.`);
  if (driver === 'docker' && config.chromium && !config.browserImage)
    warnings.push('SKILLYARD_CHROMIUM has no effect under Docker without SKILLYARD_BROWSER_IMAGE.');
  return warnings;
}

/** Holds the name of the remembered driver. */
const rememberedDriverPath = ({ home }: Config): string => join(home, 'sandbox');

/** The configured driver, else the remembered driver, if there is either. */
export async function findChosenDriver(config: Config): Promise<Driver['name'] | undefined> {
  const file = rememberedDriverPath(config);
  if (config.sandbox || !existsSync(file)) return config.sandbox;
  const names = settingsSchema.shape.sandbox.unwrap();
  const { data: name } = names.safeParse((await readFile(file, 'utf8')).trim().toLowerCase());
  if (!name) throw new Error(`${file} must hold one of: ${names.options.join(', ')}.`);
  return name;
}

async function chooseName(config: Config): Promise<Driver['name']> {
  const chosen = await findChosenDriver(config);
  if (chosen) return chosen;
  return assertEngineAnswers(await openEngine()).then(
    () => 'docker' as const,
    () => 'bubblewrap' as const,
  );
}

/** The configured driver, else the remembered driver, else Docker if an engine answers. */
export async function chooseDriver(config: Config, deploymentId: string, workerId: string): Promise<Driver> {
  switch (await chooseName(config)) {
    case 'docker':
      return new DockerDriver(await openEngine(), config, deploymentId, workerId);
    case 'kubernetes':
      return new KubernetesDriver(
        await Cluster.open(config.kubernetesNamespace),
        config,
        deploymentId,
        workerId,
      );
    case 'bubblewrap':
      return new BubblewrapDriver(join(config.home, 'workspaces'), config.chromium);
  }
}

/** Workspaces are stored by the driver, so a driver that has worked is kept even if an engine appears or goes. */
export async function rememberDriver(config: Config, { name }: Driver): Promise<void> {
  if (config.sandbox || existsSync(rememberedDriverPath(config))) return;
  try {
    await mkdir(config.home, { recursive: true, mode: 0o700 });
    await writeAtomically(rememberedDriverPath(config), `${name}\n`);
  } catch (err) {
    log.warn({ err }, 'sandbox driver not remembered');
  }
}
