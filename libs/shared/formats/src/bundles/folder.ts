import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { isArchive, isIgnoredPath, VENV_MARKER, type Bundle } from '#shared/contracts';
import { badFile } from '../reading/files.js';
import { unpack } from './archive.js';
import { BundleQuota, type BundleLimits } from './bundle.js';

export interface FileOnDisk {
  /** The file's path in the bundle. */
  path: string;
  location: string;
  /** Differs after every change to the file. */
  stamp: string;
}

/** A manifest that stands alone keeps its WebAssembly module beside it. */
async function findManifestModules(manifest: string): Promise<string[]> {
  const modules = (await readdir(dirname(manifest))).filter((name) => /\.wasm$/i.test(name));
  const text = modules.length > 0 ? await readFile(manifest, 'utf8') : '';
  return modules.filter((name) => text.includes(name));
}

/** The files of the skill at a path, which is a folder or a single file, without reading them. */
export async function listSkillFiles(given: string, limits: BundleLimits): Promise<FileOnDisk[]> {
  const top = resolve(given);
  const root = await realpath(top);
  const allowance = new BundleQuota(limits);
  const files: FileOnDisk[] = [];
  const visit = async (location: string, path: string): Promise<void> => {
    const info = await stat(location);
    if (info.isFile()) {
      allowance.spend(info.size);
      files.push({ path, location, stamp: `${info.size}:${info.ctimeMs}` });
    }
    if (!info.isDirectory()) return;
    const entries = await readdir(location, { withFileTypes: true });
    if (entries.some(({ name }) => name === VENV_MARKER)) return;
    for (const entry of entries) {
      if (isIgnoredPath(entry.name)) continue;
      const [child, childPath] = [join(location, entry.name), `${path}/${entry.name}`];
      if (entry.isSymbolicLink()) {
        if (!(await realpath(child)).startsWith(root + sep))
          throw badFile(childPath, 'is a link that leads outside the skill.');
        if (!(await stat(child)).isFile()) throw badFile(childPath, 'is a link to a folder.');
      }
      await visit(child, childPath);
    }
  };
  await visit(root, basename(top));
  if (/\.json$/i.test(top) && files[0]?.location === root)
    for (const name of await findManifestModules(top)) await visit(join(dirname(top), name), name);
  return files;
}

/** Reads a skill's folder, its one file or its archive. */
export async function readSkillAt(path: string, limits: BundleLimits): Promise<Bundle> {
  const bundle = new Map<string, Uint8Array>();
  for (const file of await listSkillFiles(path, limits)) bundle.set(file.path, await readFile(file.location));
  const only = bundle.get(basename(resolve(path)));
  return only && isArchive(only) ? unpack(only, limits) : bundle;
}
