import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { shippedPath } from '#platform/config';
import { Problem, type Bundle } from '#shared/contracts';
import { hasShebang } from '#shared/formats';
import { SANDBOX_HOME, SITE_DIR, type Sandbox } from '#execution/sandbox';

export const SKILL_DIR = `${SANDBOX_HOME}/skill`;
export const HOST_PROGRAMS_DIR = `${SANDBOX_HOME}/hosts`;
export const DEPENDENCY_ARCHIVE = 'dependencies.tar.gz';
/** Where installed dependencies live, under the sandbox's home. */
export const DEPENDENCY_FOLDERS = { python: 'python', npm: 'skill/node_modules' };

/** The variables with which a program finds the skill's code and dependencies. */
export const SKILL_ENVIRONMENT = {
  SKILL_DIR,
  PYTHONUSERBASE: `${SANDBOX_HOME}/${DEPENDENCY_FOLDERS.python}`,
  PYTHONPATH: `${SITE_DIR}:${HOST_PROGRAMS_DIR}/python`,
};

let hosts: Bundle | undefined;

function hostFiles(): Bundle {
  const root = shippedPath('infra/sandbox/hosts');
  return (hosts ??= new Map(
    readdirSync(root, { recursive: true, withFileTypes: true })
      .filter(({ name }) => /\.(py|js|json)$|^uvx?$/.test(name))
      .map(({ parentPath, name }) => join(parentPath, name))
      .map((path) => [relative(root, path), readFileSync(path)]),
  ));
}

export async function copyHostPrograms(sandbox: Sandbox): Promise<void> {
  await sandbox.folder(HOST_PROGRAMS_DIR).writeAll(hostFiles());
}

/** Shells and `#!` lines take a byte-order mark or a carriage return as part of a command. */
function normalizeScript(path: string, content: Uint8Array): Uint8Array {
  const isScript = /\.(sh|bash)$/i.test(path) || hasShebang(content);
  if (!isScript) return content;
  // As Latin-1, every other byte stays as it is, whatever the script's character set.
  const bytes = Buffer.from(content).toString('latin1');
  return Buffer.from(bytes.replace(/^\xef\xbb\xbf/, '').replaceAll('\r\n', '\n'), 'latin1');
}

/** Puts a skill, its dependencies and the host programs in a new sandbox. */
export async function copySkill(sandbox: Sandbox, files: Bundle, dependencies?: Uint8Array): Promise<void> {
  await copyHostPrograms(sandbox);
  await sandbox
    .folder(SKILL_DIR)
    .writeAll(new Map([...files].map(([path, bytes]) => [path, normalizeScript(path, bytes)])));
  if (!dependencies) return;
  const home = sandbox.folder(SANDBOX_HOME);
  await home.write(DEPENDENCY_ARCHIVE, dependencies);
  const code = await sandbox.run({ argv: ['tar', '-xzf', DEPENDENCY_ARCHIVE], cwd: SANDBOX_HOME });
  if (code !== 0) throw new Problem('sandbox_failed', "The skill's dependencies could not be unpacked.");
  await home.remove(DEPENDENCY_ARCHIVE);
}
