import { posix } from 'node:path';
import { requireShortPath, asObject, type Bundle, type JsonObject } from '#shared/contracts';
import { truncateForSearch } from './code.js';
import { readJson } from './documents.js';
import { filterFiles, decodeText, type File } from './files.js';

const PYTHON_LISTS = [
  /^requirements\.txt$/i,
  /^scripts\/requirements\.txt$/i,
  /^[^/]+\.dist-info\/METADATA$/,
  /^pyproject\.toml$/,
];
const NPM_SETTINGS = /^(\.npmrc|package-lock\.json|npm-shrinkwrap\.json)$/;
const INCLUDE = /^[ \t]{0,80}(?:-[rc]|--requirement|--constraint)[ =]{0,80}(\S+)/gm;

/** The one file that says which Python packages a skill needs. */
export function findRequirementsFile(files: Bundle): File | undefined {
  return PYTHON_LISTS.flatMap((pattern) => filterFiles(files, pattern))[0];
}

export function readNpmManifest(files: Bundle): JsonObject {
  const content = files.get('package.json');
  return asObject(content && readJson({ path: 'package.json', content }).value);
}

export function needsNpm(files: Bundle): boolean {
  return Object.keys(asObject(readNpmManifest(files).dependencies)).length > 0;
}

export function hasDependencies(files: Bundle): boolean {
  return findRequirementsFile(files) !== undefined || needsNpm(files);
}

function withIncluded(files: Bundle, list: File): File[] {
  const found = new Map([[list.path, list]]);
  for (const { path, content } of found.values()) {
    const includes = decodeText(content).matchAll(INCLUDE);
    for (const name of new Set(includes.map(([, included = '']) => included))) {
      const included = posix.join(posix.dirname(path), requireShortPath(name));
      const text = files.get(included);
      if (text) found.set(included, { path: included, content: text });
    }
  }
  return [...found.values()];
}

/** The addresses, beside the operator's indexes, that installing its dependencies may fetch from. */
export function findPackageSources(files: Bundle): string[] {
  const lists = new Map(
    truncateForSearch(filterFiles(files, /\.(txt|in|toml)$|\/METADATA$/i)).map(({ path, content }) => [
      path,
      content,
    ]),
  );
  const list = findRequirementsFile(lists);
  const { dependencies, optionalDependencies, peerDependencies, overrides } = readNpmManifest(files);
  const specs = JSON.stringify([dependencies, optionalDependencies, peerDependencies, overrides]);
  const texts = [
    ...(list ? withIncluded(lists, list) : []),
    ...truncateForSearch(filterFiles(files, NPM_SETTINGS)),
  ];
  return [
    ...new Set([
      ...texts.flatMap(({ content }) => decodeText(content).match(/\b[a-z+]{2,12}:\/\/[^\s"']+/gi) ?? []),
      // For npm, `owner/repository` is an address too.
      ...(specs.match(/(?<=":")(?!npm:|file:|\.)[^"/:]*[/:][^"]*/g) ?? []),
    ]),
  ];
}
