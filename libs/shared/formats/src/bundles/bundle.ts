import { isUtf8 } from 'node:buffer';
import { isIgnoredPath, Problem, withoutVenvs, type Bundle, type SkillFiles } from '#shared/contracts';
import { badFile } from '../reading/files.js';

export interface BundleLimits {
  maxUnpackedBytes: number;
  maxBundleFiles: number;
}

/** A skill's own files, and the name of the folder that held them. */
export interface Source {
  files: Bundle;
  folder?: string;
}

const MAX_PATH_BYTES = 1024;

/** The normalized path. Throws if the path leads outside the skill. */
export function normalizeBundlePath(given: string): string {
  const parts = given.split(/[/\\]/).filter((part) => part !== '' && part !== '.');
  if (/^([/\\]|[a-z]:)/i.test(given) || parts.includes('..'))
    throw badFile(given, 'leads outside the skill.');
  const isTooLong =
    Buffer.byteLength(given) > MAX_PATH_BYTES || parts.some((part) => Buffer.byteLength(part) > 255);
  if (parts.length === 0 || isTooLong || /[\p{Cc}\p{Cs}]/u.test(given))
    throw badFile(JSON.stringify(given.slice(0, 100)), 'is not a usable file name.');
  return parts.join('/');
}

/** Counts files against the limits before they are read. */
export class BundleQuota {
  private files = 0;
  private bytes = 0;

  constructor(private readonly limits: BundleLimits) {}

  spend(size: number): void {
    const { maxBundleFiles, maxUnpackedBytes } = this.limits;
    if (++this.files > maxBundleFiles)
      throw new Problem('too_large', `The skill has more than the limit of ${maxBundleFiles} files.`);
    if ((this.bytes += size) > maxUnpackedBytes)
      throw new Problem('too_large', `Unpacked, the skill is over the limit of ${maxUnpackedBytes} bytes.`);
  }
}

function normalizeBundle(bundle: Bundle): Bundle {
  const files = new Map<string, Uint8Array>();
  for (const [given, content] of [...bundle].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const path = normalizeBundlePath(given);
    if (files.has(path)) throw badFile(path, 'is given twice.');
    if (!isIgnoredPath(path)) files.set(path, content);
  }
  for (const path of files.keys()) {
    for (let end = path.indexOf('/'); end > 0; end = path.indexOf('/', end + 1))
      if (files.has(path.slice(0, end))) throw badFile(path.slice(0, end), 'is both a file and a folder.');
  }
  return withoutVenvs(files);
}

/** Files that make the folder they are in a skill, whatever else it holds. */
export const SKILL_MARKER = /^(manifest\.json|package\.json|fliiq\.ya?ml|skill\.(md|py))$/i;

/** Drops ignored files and the folders that wrap a skill. */
export function unwrap(bundle: Bundle): Source {
  let source: Source = { files: normalizeBundle(bundle) };
  for (;;) {
    const [first = ''] = source.files.keys();
    const prefix = first.slice(0, first.indexOf('/') + 1);
    if (!prefix || ![...source.files.keys()].every((path) => path.startsWith(prefix))) return source;
    const files = new Map([...source.files].map(([path, content]) => [path.slice(prefix.length), content]));
    // A Python package imports itself by its folder's name.
    if (files.has('__init__.py') && ![...files.keys()].some((path) => SKILL_MARKER.test(path))) return source;
    source = { files, folder: prefix.slice(0, -1) };
  }
}

export function bundleFromJson({ files }: SkillFiles, limits: BundleLimits): Bundle {
  const allowance = new BundleQuota(limits);
  return new Map(
    Object.entries(files).map(([path, file]) => {
      const content = typeof file === 'string' ? Buffer.from(file) : Buffer.from(file.base64, 'base64');
      allowance.spend(content.length);
      return [path, content];
    }),
  );
}

export function bundleToJson(bundle: Bundle): SkillFiles {
  const files = [...bundle].map(([path, content]) => {
    const bytes = Buffer.from(content);
    return [path, isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') }] as const;
  });
  return { files: Object.fromEntries(files) };
}
