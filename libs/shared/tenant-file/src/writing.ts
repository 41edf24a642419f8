import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { normalizeBundlePath, listSkillFiles, type BundleLimits } from '#shared/formats';
import { formatTenantFile, type TenantExport } from './export.js';

async function write(location: string, content: string | Uint8Array): Promise<void> {
  await mkdir(dirname(location), { recursive: true });
  await writeFile(location, content);
}

/** Writes the file, and the skills beside it. Returns their paths. Only `force` replaces what is there. */
export async function writeExport(
  file: string,
  { content, folders, documents }: TenantExport,
  { force, limits }: { force: boolean; limits: BundleLimits },
): Promise<string[]> {
  const locate = (path: string): string => join(dirname(file), normalizeBundlePath(path));
  const written = [file, ...[...folders.keys(), ...documents.keys()].map(locate)];
  const taken = written.filter((location) => existsSync(location));
  if (taken.length > 0 && !force)
    throw new Error(`Nothing was written. To replace ${taken.join(', ')}, add --force.`);

  for (const [path, bundle] of folders) {
    const folder = locate(path);
    // What a skill ignores, such as .env and .git, is not listed, and so stays.
    for (const old of taken.includes(folder) ? await listSkillFiles(folder, limits) : [])
      if (!bundle.has(old.path.slice(old.path.indexOf('/') + 1))) await rm(old.location);
    for (const [inner, bytes] of bundle) await write(join(folder, normalizeBundlePath(inner)), bytes);
  }
  for (const [path, bytes] of documents) await write(locate(path), bytes);
  await write(file, formatTenantFile(content));
  return written;
}
