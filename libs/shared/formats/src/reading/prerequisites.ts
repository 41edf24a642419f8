import { isBuiltin } from 'node:module';
import { asObject, type Bundle, type ScriptNeeds } from '#shared/contracts';
import { readNpmManifest } from './dependencies.js';
import { decodeText, type File } from './files.js';

const MAX_NEEDS = 100;

/** Programs that skills often run without declaring them. Other words in a command may be anything. */
const KNOWN_PROGRAM =
  /(?:^|[|;&(`]|\$ )[ \t]{0,40}(aws|brew|cargo|deno|docker|ffmpeg|ffprobe|gcloud|gh|jq|kubectl|libreoffice|magick|osascript|pandoc|pdftoppm|pdftotext|qpdf|rg|ruby|soffice|sqlite3|tesseract|wget|yq|yt-dlp) /gm;
/** Only at the left margin: an indented import is usually optional. */
const PYTHON_IMPORT =
  /^(?:from (\w{1,80})[\w.]{0,200} import [\w(*]|import ([\w.]{1,200}(?:, [\w.]{1,200}){0,20})(?: as \w+| *#| *\r?$))/gm;
const NODE_IMPORT =
  /^(?:import |\} |(?:const|let|var) )[^'"\n]{0,300}?(?:from |require\()['"]((?:@[\w.-]{1,80}\/)?\w[\w.-]{0,80})[/'"]/gm;
const INLINE_METADATA = /^# \/\/\/ script\r?$/m;

const distinct = (names: string[]): string[] => [...new Set(names)].slice(0, MAX_NEEDS);
const findAll = (pattern: RegExp, texts: string[]): string[] =>
  texts.flatMap((text) => Array.from(text.matchAll(pattern), ([, first, second]) => first ?? second ?? ''));

const readTexts = (scripts: File[], pattern: RegExp): string[] =>
  scripts.filter(({ path }) => pattern.test(path)).map(({ content }) => decodeText(content));

/** What a sandbox must have for an instruction skill. Each of `declared` is a list of alternatives. */
export function findNeeds(
  files: Bundle,
  scripts: File[],
  commands: string[],
  declared: string[][],
): ScriptNeeds {
  const inline = scripts.filter(({ content }) => INLINE_METADATA.test(decodeText(content)));
  const own = new Set([...files.keys()].flatMap((path) => path.replace(/\.py$/, '').split('/')));
  const plain = scripts.filter((script) => !inline.includes(script));
  const imported = findAll(PYTHON_IMPORT, readTexts(plain, /\.py$/i)).flatMap((list) => list.split(', '));
  const run = distinct(findAll(KNOWN_PROGRAM, [...commands, ...readTexts(scripts, /\.(ba)?sh$/i)]));
  return {
    programs: [...declared, ...run.filter((name) => !declared.flat().includes(name)).map((name) => [name])]
      .filter((choices) => choices.length > 0)
      .slice(0, MAX_NEEDS),
    modules: distinct(imported.map((name) => name.replace(/\..*/, '')).filter((name) => !own.has(name))),
    inline: distinct(inline.map(({ path }) => path)),
  };
}

/** The sandbox has no npm packages of its own, so the files alone show what is missing. */
export function warnAboutNpmPackages(files: Bundle, scripts: File[]): string[] {
  const listed = asObject(readNpmManifest(files).dependencies);
  const missing = distinct(findAll(NODE_IMPORT, readTexts(scripts, /\.[cm]?[jt]s$/i))).filter(
    (name) => !isBuiltin(name) && !Object.hasOwn(listed, name),
  );
  return missing.length > 0
    ? [
        `Its scripts import npm packages that are missing: ${missing.join(', ')}. List them under dependencies in package.json.`,
      ]
    : [];
}

/** Said until a sandbox has been asked which of them it lacks. */
export const warnAboutPrograms = ({ programs }: ScriptNeeds): string[] =>
  programs.length > 0 ? [`It expects these programs in the sandbox: ${programs.flat().join(', ')}.`] : [];
