import { asObject, KIB, type Bundle, type JsonObject } from '#shared/contracts';
import { readNpmManifest } from '../../reading/dependencies.js';
import { decodeText } from '../../reading/files.js';

// A pinned file keeps what the entry asked for, so that the next import can tell whether that has changed.

const REQUIREMENTS = 'requirements.txt';
const MANIFEST = 'package.json';
/** An import writes a few lines. A longer list is somebody's own, and too long to read on the event loop. */
const MAX_REQUIREMENTS_BYTES = 64 * KIB;
const REQUIREMENT = /^([\w.-]+)(\[[\w,.-]+\])?(?:[<>~!=][\w.,<>=!*+-]+)?$/gm;
const PINNED_REQUIREMENT = /^\S+ {2}# requested: (\S+)$/gm;

export const formatManifest = (manifest: JsonObject): string => `${JSON.stringify(manifest, null, 2)}\n`;

function readRequirements(files: Bundle): string {
  const content = files.get(REQUIREMENTS);
  return content && content.length <= MAX_REQUIREMENTS_BYTES ? decodeText(content) : '';
}

const readUnpinned = (files: Bundle): string => readRequirements(files).replaceAll(PINNED_REQUIREMENT, '$1');

/** The registry packages that a connector's files name. */
export function listPackages(files: Bundle): { npm: string[]; python: string[] } {
  return {
    npm: Object.keys(asObject(readNpmManifest(files).dependencies)),
    python: Array.from(readUnpinned(files).matchAll(REQUIREMENT), ([, name = '']) => name),
  };
}

/** An import's files with each tag, range or missing version replaced by the version that was installed. */
export function pinVersions(files: Bundle, versions: Record<string, string> = {}): Bundle {
  const pinned = new Map(files);
  const installed = new Map(Object.entries(versions));
  const manifest = readNpmManifest(files);
  const requested = Object.entries(asObject(manifest.dependencies));
  if (!manifest.requested && requested.some(([name, spec]) => (installed.get(name) ?? spec) !== spec)) {
    const dependencies = Object.fromEntries(
      requested.map(([name, spec]) => [name, installed.get(name) ?? spec]),
    );
    pinned.set(
      MANIFEST,
      Buffer.from(formatManifest({ ...manifest, dependencies, requested: manifest.dependencies })),
    );
  }
  const given = readRequirements(files);
  if (!given) return pinned;
  const requirements = given.replaceAll(REQUIREMENT, (line, name: string, extras?: string) => {
    const exact = `${name}${extras ?? ''}==${installed.get(name) ?? ''}`;
    return installed.has(name) && exact !== line ? `${exact}  # requested: ${line}` : line;
  });
  return pinned.set(REQUIREMENTS, Buffer.from(requirements));
}

/** An import's files with the pins of the installed connector, if its entry still asks for the same packages. */
export function keepPins(files: Bundle, installed: Bundle): Bundle {
  const { requested, ...manifest } = readNpmManifest(installed);
  const unpinned = {
    [MANIFEST]: formatManifest({ ...manifest, dependencies: requested }),
    [REQUIREMENTS]: readUnpinned(installed),
  };
  const kept = new Map(files);
  for (const [path, text] of Object.entries(unpinned)) {
    const [planned, stored] = [files.get(path), installed.get(path)];
    if (planned && stored && decodeText(planned) === text) kept.set(path, stored);
  }
  return kept;
}
