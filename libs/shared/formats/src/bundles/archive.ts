import { constants } from 'node:fs';
import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import {
  requireShortPath,
  errorMessage,
  isArchive,
  isIgnoredPath,
  isZip,
  Problem,
  withoutVenvs,
  type Bundle,
} from '#shared/contracts';
import { badFile, decodeText } from '../reading/files.js';
import { BundleQuota, normalizeBundlePath, type BundleLimits } from './bundle.js';

interface Entry {
  path: string;
  size: number;
  kind: 'file' | 'folder' | 'symlink' | 'hardlink' | 'other';
  /** A link's content is its target. */
  read(): Promise<Uint8Array>;
}

const TAR_KINDS: Record<string, Entry['kind']> = {
  File: 'file',
  OldFile: 'file',
  ContiguousFile: 'file',
  Directory: 'folder',
  SymbolicLink: 'symlink',
  Link: 'hardlink',
};

/** Folders and ignored files are not kept, but walking past them is not free either. */
const ENTRIES_PER_FILE = 10;

const TAR_BLOCK = 512;
const GZIP_START = 0x1f;

/** Whether a plain tar ends inside a block, before its closing zeros. The library takes half a header for the end. */
function isCutTar(bytes: Uint8Array): boolean {
  const end = bytes.length - (bytes.length % TAR_BLOCK);
  const isPlain = isArchive(bytes) && bytes[0] !== GZIP_START;
  return isPlain && end < bytes.length && bytes.subarray(end - TAR_BLOCK, end).some(Boolean);
}

async function* tarEntries(bytes: Uint8Array): AsyncGenerator<Entry> {
  if (isCutTar(bytes)) throw new Error('It is cut short.');
  const { entries } = await import('tar');
  for await (const entry of entries(bytes, { strict: true })) {
    const { path, size, type, linkpath } = entry;
    const read = async (): Promise<Uint8Array> => (linkpath ? Buffer.from(linkpath) : entry.bytes());
    yield { path, size, kind: TAR_KINDS[type] ?? 'other', read };
  }
}

async function* zipEntries(bytes: Uint8Array): AsyncGenerator<Entry> {
  const { default: yauzl } = await import('yauzl');
  // Names are decoded here: most tools write UTF-8 without setting the flag that says so.
  const zip = await yauzl.fromBufferPromise(Buffer.from(bytes), { decodeStrings: false });
  for await (const entry of zip.eachEntry()) {
    const path = decodeText(entry.fileNameRaw);
    const isLink = ((entry.externalFileAttributes >>> 16) & constants.S_IFMT) === constants.S_IFLNK;
    yield {
      path,
      size: entry.uncompressedSize,
      kind: isLink ? 'symlink' : /[/\\]$/.test(path) ? 'folder' : 'file',
      async read() {
        const content = await buffer(await zip.openReadStreamPromise(entry));
        // The library does not check this.
        if (crc32(content) !== entry.crc32)
          throw badFile(path, 'is damaged: it does not match its checksum.');
        return content;
      },
    };
  }
}

type ArchiveMember = Pick<Entry, 'kind'> & { content: Uint8Array };

function readLinkTarget(
  found: ReadonlyMap<string, ArchiveMember>,
  path: string,
  link: ArchiveMember,
): Uint8Array {
  const target = requireShortPath(decodeText(link.content));
  const resolved = posix.join(link.kind === 'symlink' ? posix.dirname(path) : '.', target);
  if (posix.isAbsolute(target) || resolved.split('/').includes('..'))
    throw badFile(path, 'is a link that leads outside the skill.');
  const file = found.get(resolved);
  if (file?.kind !== 'file')
    throw badFile(path, `is a link to ${resolved}, which is not a file in the archive.`);
  return file.content;
}

async function collect(entries: AsyncIterable<Entry>, limits: BundleLimits): Promise<Bundle> {
  const walked = new BundleQuota({ ...limits, maxBundleFiles: limits.maxBundleFiles * ENTRIES_PER_FILE });
  const found = new Map<string, ArchiveMember>();
  for await (const entry of entries) {
    walked.spend(entry.size);
    if (entry.kind === 'folder' && ['.', './', '/'].includes(entry.path)) continue;
    const path = normalizeBundlePath(entry.path);
    if (entry.kind === 'folder' || isIgnoredPath(path)) continue;
    if (entry.kind === 'other') throw badFile(path, 'is not a plain file.');
    if (found.has(path) && path.includes('\ufffd'))
      throw badFile(path, 'stands for several files, whose names are not UTF-8. Rename them.');
    found.set(path, { kind: entry.kind, content: await entry.read() });
  }
  // A virtual environment's marker may come after its links and its thousands of files.
  const kept = new BundleQuota(limits);
  const files = new Map<string, Uint8Array>();
  for (const [path, entry] of withoutVenvs(found)) {
    const content = entry.kind === 'file' ? entry.content : readLinkTarget(found, path, entry);
    kept.spend(content.length);
    files.set(path, content);
  }
  return files;
}

/** Reads a tar, tar.gz, zip or wheel in memory. A link to a file inside becomes a copy of it. */
export async function unpack(bytes: Uint8Array, limits: BundleLimits): Promise<Bundle> {
  try {
    return await collect(isZip(bytes) ? zipEntries(bytes) : tarEntries(bytes), limits);
  } catch (error) {
    if (error instanceof Problem) throw error;
    throw new Problem('invalid_skill', `The archive cannot be read: ${errorMessage(error)}`);
  }
}

/** A tar.gz of the files. */
export async function pack(bundle: Bundle): Promise<Buffer<ArrayBuffer>> {
  const { create, WriteEntry } = await import('tar');
  const entries = [...bundle].map(
    ([path, content]) => new WriteEntry({ path, mode: 0o644, mtime: new Date(0) }, content),
  );
  return buffer(create({ gzip: true, portable: true }, entries));
}
