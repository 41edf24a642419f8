import { readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { isIgnoredPath, VENV_MARKER } from '#shared/contracts';
import { SKILL_MARKER } from './bundle.js';

/** A manifest, a plugin or an archive that stands alone in a folder of skills. */
const LOOSE_SKILL = /\.(json|ya?ml|py|whl|zip|tgz|tar\.gz)$/i;
/** Enough for `generated/<name>` and `<owner>/<name>`. */
const MAX_DEPTH = 3;

export async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
}

/** The paths of the skills in a folder, in order. The folder may also be one skill itself. */
export async function findSkills(folder: string, depth = 0): Promise<string[]> {
  const listed = await readdir(folder).catch(() => undefined);
  // Loading the folder will report the error, and the other skills still load.
  if (!listed) return [folder];
  const names = listed.filter((name) => !isIgnoredPath(name)).sort();
  if (names.includes(VENV_MARKER)) return [];
  // WASP turns a skill off with this marker.
  if (names.includes('.disabled')) return [];
  // FERAL and WASP keep the skills that they wrote themselves in a package of this name.
  const holdsSkills = depth === 0 || basename(folder) === 'generated';
  const markers = names.filter((name) => SKILL_MARKER.test(name) && (depth > 0 || !/\.json$/i.test(name)));
  const isManifestWithCode = names.includes('manifest.json') && names.includes('impl.py');
  const isPackage = names.includes('package.json') && names.some((name) => /\.m?js$|^asconfig/.test(name));
  if (markers.length > 0 || isManifestWithCode || isPackage) return [folder];
  if (!holdsSkills && names.some((name) => /\.(json|py)$|^pyproject\.toml$|^openapi\.ya?ml$/i.test(name)))
    return [folder];

  const found: string[] = [];
  for (const name of names.filter((name) => !/^[._]/.test(name))) {
    const path = join(folder, name);
    if (await isFolder(path)) found.push(...(depth < MAX_DEPTH ? await findSkills(path, depth + 1) : []));
    else if (holdsSkills && LOOSE_SKILL.test(name)) found.push(path);
  }
  return found;
}
