import type { Config } from '#platform/config';
import { WORKSPACE, type Command } from '#execution/sandbox';

const INSTALLS = `${WORKSPACE}/.local`;

/** An index's credentials are the operator's, and a caller's code could print them. */
const withoutCredentials = (url: string): string =>
  Object.assign(new URL(url), { username: '', password: '' }).href;

/** Makes `pip install` and `npm install -g` put packages in the workspace, and programs find them there. */
export function buildPackageManagerEnv({ pythonIndexUrl, npmRegistryUrl }: Config): Record<string, string> {
  return {
    PYTHONUSERBASE: INSTALLS,
    PIP_BREAK_SYSTEM_PACKAGES: '1',
    PIP_NO_CACHE_DIR: '1',
    NPM_CONFIG_PREFIX: INSTALLS,
    NODE_PATH: `${INSTALLS}/lib/node_modules`,
    ...(pythonIndexUrl && { PIP_INDEX_URL: withoutCredentials(pythonIndexUrl) }),
    ...(npmRegistryUrl && { NPM_CONFIG_REGISTRY: withoutCredentials(npmRegistryUrl) }),
  };
}

/** Packages hold libraries that are larger than the usual limit on a file. The workspace's limit still holds. */
export function isPackageInstall(command: Command): boolean {
  const text = 'python' in command ? command.python : command.argv.join(' ');
  return /\b(pip3?|npm)\W{1,9}(install|i)\b/.test(text);
}
