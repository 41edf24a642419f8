import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { shippedPath } from '#platform/config';
import { runInlineFirst, type JobFor } from '#platform/process';
import { Problem, type Bundle } from '#shared/contracts';
import { hasShebang } from '#shared/formats';
import { SANDBOX_FILES_DIR, SITE_DIR, type Sandbox } from '#execution/sandbox';
import { needsNormalizing, normalizeScripts } from './script-bytes.js';

export const SKILL_DIR = `${SANDBOX_FILES_DIR}/skill`;
export const HOST_PROGRAMS_DIR = `${SANDBOX_FILES_DIR}/hosts`;
export const DEPENDENCY_ARCHIVE = 'dependencies.tar.gz';
/** Where installed dependencies live, under the sandbox's home. */
export const DEPENDENCY_FOLDERS = { python: 'python', npm: 'skill/node_modules' };

/** The variables with which a program finds the skill's code and dependencies. */
export const SKILL_ENVIRONMENT = {
  SKILL_DIR,
  PYTHONUSERBASE: `${SANDBOX_FILES_DIR}/${DEPENDENCY_FOLDERS.python}`,
  PYTHONPATH: `${SITE_DIR}:${HOST_PROGRAMS_DIR}/python`,
};

const NORMALIZE: JobFor<typeof normalizeScripts> = {
  module: 'dist/libs/execution/runtimes/src/code/script-bytes.js',
  name: 'normalizeScripts',
  timeoutMs: 30_000,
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

async function withNormalScripts(tenantId: string, files: Bundle): Promise<Bundle> {
  const scripts = [...files].filter(
    ([path, content]) => (/\.(sh|bash)$/i.test(path) || hasShebang(content)) && needsNormalizing(content),
  );
  if (scripts.length === 0) return files;
  return new Map([
    ...files,
    ...(await runInlineFirst(NORMALIZE, normalizeScripts, tenantId, new Map(scripts))),
  ]);
}

/** Puts a skill, its dependencies and the host programs in a new sandbox. */
export async function copySkill(
  tenantId: string,
  sandbox: Sandbox,
  files: Bundle,
  dependencies?: Uint8Array,
): Promise<void> {
  await copyHostPrograms(sandbox);
  await sandbox.folder(SKILL_DIR).writeAll(await withNormalScripts(tenantId, files));
  if (!dependencies) return;
  const home = sandbox.folder(SANDBOX_FILES_DIR);
  await home.write(DEPENDENCY_ARCHIVE, dependencies);
  const code = await sandbox.run({ argv: ['tar', '-xzf', DEPENDENCY_ARCHIVE], cwd: SANDBOX_FILES_DIR });
  if (code !== 0) throw new Problem('sandbox_failed', "The skill's dependencies could not be unpacked.");
  await home.remove(DEPENDENCY_ARCHIVE);
}
