import { readFileSync } from 'node:fs';
import type { z } from 'zod';
import { unknownNameWarning } from '#shared/contracts';
import { settingsSchema } from './settings.js';

export type Settings = z.infer<typeof settingsSchema>;

/** The settings as an injectable: a class gives Nest a token, and the cast gives it their type. */
// eslint-disable-next-line @typescript-eslint/no-extraneous-class
export abstract class Config extends (class {} as new () => Readonly<Settings>) {}

export function variableName(setting: string): string {
  return `SKILLYARD_${setting.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
}

/** Reads each setting from its variable, or from the file named by the variable plus `_FILE`. */
export function loadConfig(env: NodeJS.ProcessEnv = process.env): Config {
  const given = Object.keys(settingsSchema.shape).map((setting) => {
    const file = env[`${variableName(setting)}_FILE`];
    const value = env[variableName(setting)] || (file && readFileSync(file, 'utf8').trim());
    return [setting, value || undefined];
  });
  const parsed = settingsSchema.safeParse(Object.fromEntries(given));
  if (parsed.success) return parsed.data;
  const causes = parsed.error.issues.map(
    ({ path, message }) => `${variableName(String(path[0]))}: ${message}`,
  );
  throw new Error(`Bad settings:\n  ${causes.join('\n  ')}`);
}

/** Warnings for the `SKILLYARD_` variables that neither a setting nor the compose file reads. */
export function checkVariableNames(env: NodeJS.ProcessEnv = process.env): string[] {
  const known = [...Object.keys(settingsSchema.shape), 'dockerSocket', 'demoHost'].map(variableName);
  return Object.keys(env)
    .filter((name) => name.startsWith('SKILLYARD_'))
    .filter((name) => !known.includes(name) && !known.includes(name.replace(/_FILE$/, '')))
    .map((name) => unknownNameWarning('Environment', name, 'setting', known));
}

/** A setting that has no default and that this process cannot do without. */
export function required<Name extends keyof Settings>(
  config: Config,
  name: Name,
): NonNullable<Settings[Name]> {
  const value = (config as Settings)[name];
  if (value === undefined) throw new Error(`${variableName(name)} is not set.`);
  return value;
}

/** Where the gateway is reached from its own machine. */
export function localUrl({ host, port }: Config): string {
  const name = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host;
  return `http://${name.includes(':') ? `[${name}]` : name}:${port}`;
}

/** Where people reach the gateway, without a trailing slash. */
export function resolvePublicUrl(config: Config): string {
  return config.publicUrl?.replace(/\/$/, '') ?? localUrl(config);
}
