import { isUtf8 } from 'node:buffer';
import type { StructuredPatch } from 'diff';
import {
  findCodeBinding,
  KIB,
  errorMessage,
  asObject,
  Problem,
  type Bundle,
  type Skill,
} from '#shared/contracts';
import {
  filterFiles,
  findFile,
  normalizeBundlePath,
  findRequirementsFile,
  readJson,
  decodeText,
} from '#shared/formats';

const MAX_FILE_BYTES = 200 * KIB;
const DIFF_TIMEOUT_MS = 1000;
const PYTHON_REQUIREMENT = /^([a-z\d][\w.-]*)(\[[\w,.-]+\])?([<>=!~]=?[\w.*+!,<>=~-]+)?$/i;
const NPM_PACKAGE = /^((?:@[\w.-]+\/)?\w[\w.-]*)(?:@([\w^~<>=*][\w.^~<>=*+-]*))?$/;

const badArguments = (message: string): Problem => new Problem('invalid_arguments', message);

export function readFileText(files: Bundle, path: string): string {
  const content = files.get(normalizeBundlePath(path));
  if (!content)
    throw new Problem('not_found', `The skill has no file ${path}. It has: ${[...files.keys()].join(', ')}.`);
  if (content.length > MAX_FILE_BYTES || !isUtf8(content))
    throw badArguments(`${path} is not a text file of at most ${MAX_FILE_BYTES} bytes.`);
  return decodeText(content);
}

export function assertTextFits(path: string, text: string): void {
  if (Buffer.byteLength(text) > MAX_FILE_BYTES)
    throw new Problem('too_large', `${path} would be over the limit of ${MAX_FILE_BYTES} bytes.`);
}

export function withText(files: Bundle, path: string, text: string): Bundle {
  assertTextFits(path, text);
  return new Map(files).set(normalizeBundlePath(path), Buffer.from(text));
}

function withReplaced(files: Bundle, path: string, oldText: string, newText: string): Bundle {
  const text = readFileText(files, path);
  const asSaved = (given: string): string => given.replace(/\r?\n/g, text.includes('\r\n') ? '\r\n' : '\n');
  const parts = text.split(asSaved(oldText));
  if (parts.length !== 2)
    throw badArguments(`old_text must occur once in ${path}, and occurs ${parts.length - 1} times.`);
  return withText(files, path, parts.join(asSaved(newText)));
}

/** Counts added and removed lines, but not file headers or the line before a mail's signature. */
const countChanges = (lines: string[]): number =>
  lines.filter((line) => /^[+-]/.test(line) && !/^(---|\+\+\+)\s|^-- $/.test(line)).length;

/** The parser skips what lies outside a hunk's counted lines, and takes a header without numbers. */
function assertWhollyParsed(diff: string, patches: StructuredPatch[]): void {
  const hunks = patches.flatMap((patch) => patch.hunks);
  const given = diff.slice(Math.max(0, diff.search(/^@@/m))).split('\n');
  if (
    hunks.some(({ oldStart }) => Number.isNaN(oldStart)) ||
    countChanges(given) > countChanges(hunks.flatMap(({ lines }) => lines))
  )
    throw badArguments(
      'diff: has changes outside a hunk. Start each hunk with a header such as "@@ -3,2 +3,4 @@" that counts all of its lines.',
    );
}

/** Applies a unified diff. `path` is for a diff without file headers. */
async function withDiff(files: Bundle, diff: string, path?: string): Promise<Bundle> {
  const { applyPatch, parsePatch } = await import('diff');
  let patches;
  try {
    patches = parsePatch(diff);
  } catch (error) {
    throw badArguments(`diff: is not a unified diff: ${errorMessage(error)}`);
  }
  assertWhollyParsed(diff, patches);
  return patches.reduce((changed, patch) => {
    const target = path && patches.length === 1 ? path : patch.newFileName?.replace(/^b\//, '');
    if (!target || patch.hunks.length === 0)
      throw badArguments('diff: must be a unified diff that names its files.');
    if (patch.newFileName === '/dev/null') throw badArguments('diff: cannot remove a file.');
    const text = applyPatch(
      changed.has(normalizeBundlePath(target)) ? readFileText(changed, target) : '',
      patch,
    );
    if (text === false)
      throw new Problem('stale_base', `The diff does not fit ${target} as it is now. Read it again.`);
    return withText(changed, target, text);
  }, files);
}

export type Edit = { diff: string; path?: string } | { path: string; oldText: string; newText: string };

/** Finding where an edit fits can take quadratic time, so this runs on a thread. */
export async function applyEdit({ files, edit }: { files: Bundle; edit: Edit }): Promise<Bundle> {
  return 'diff' in edit
    ? withDiff(files, edit.diff, edit.path)
    : withReplaced(files, edit.path, edit.oldText, edit.newText);
}

export async function diffBetween({ before, after }: { before: Bundle; after: Bundle }): Promise<string> {
  const { createTwoFilesPatch } = await import('diff');
  return [...after]
    .flatMap(([path, content]) => {
      const old = before.get(path) ?? new Uint8Array();
      if (Buffer.compare(old, content) === 0) return [];
      const patch = createTwoFilesPatch(
        `a/${path}`,
        `b/${path}`,
        decodeText(old),
        decodeText(content),
        undefined,
        undefined,
        { timeout: DIFF_TIMEOUT_MS },
      );
      return patch ?? `${path} is rewritten.\n`;
    })
    .join('');
}

function withNpmPackage(files: Bundle, wanted: string): Bundle {
  const [, name, range = '*'] = NPM_PACKAGE.exec(wanted) ?? [];
  if (!name)
    throw badArguments('package: must be a name from the registry, such as left-pad or left-pad@1.3.0.');
  const file = findFile(files, 'package.json');
  const manifest = asObject(file && readJson(file).value);
  const dependencies = { ...asObject(manifest.dependencies), [name]: range };
  return withText(
    files,
    file?.path ?? 'package.json',
    `${JSON.stringify({ ...manifest, dependencies }, null, 2)}\n`,
  );
}

function withRequirement(files: Bundle, wanted: string): Bundle {
  const [, name] = PYTHON_REQUIREMENT.exec(wanted) ?? [];
  if (!name)
    throw badArguments('package: must be a name from the index, such as tabulate or tabulate==0.9.0.');
  const path = findRequirementsFile(files)?.path;
  if (path && !/\.txt$/i.test(path))
    throw badArguments(`This skill lists its dependencies in ${path}. Patch that file.`);
  const readKey = (line: string): string | undefined =>
    /^[\w.-]+/.exec(line.trim())?.[0].toLowerCase().replace(/[_.]/g, '-');
  const kept = (path ? readFileText(files, path) : '')
    .split(/\r?\n/)
    .filter((line) => line.trim() && readKey(line) !== readKey(name));
  return withText(files, path ?? 'requirements.txt', `${[...kept, wanted].join('\n')}\n`);
}

/** Only names are taken: a URL or an installer's option could fetch anything. */
export function withDependency(skill: Skill, files: Bundle, wanted: string): Bundle {
  const runtime = findCodeBinding(skill)?.runtime ?? '';
  const hasScript = (kind: RegExp): boolean => runtime === 'script' && filterFiles(files, kind).length > 0;
  if (runtime === 'javascript' || (hasScript(/\.[cm]?[jt]s$/i) && !hasScript(/\.py$/i)))
    return withNpmPackage(files, wanted.trim());
  if (['python', 'script'].includes(runtime)) return withRequirement(files, wanted.replaceAll(' ', ''));
  throw badArguments(`${skill.name} has no Python or JavaScript code that could use a package.`);
}
