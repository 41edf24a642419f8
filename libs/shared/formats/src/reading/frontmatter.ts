import { isJsonObject, errorMessage, type JsonObject } from '#shared/contracts';
import { readYaml } from './documents.js';

const MAX_FIELDS = 200;
/** Prose or a version, which YAML may read as a list, a map or a rounded number. */
const TEXT_FIELDS = ['description', 'version'];

const FIELD_START = /^([A-Za-z_][\w-]*)[ \t]*:(?!\/\/)/;

/** A top-level key and all that follows its colon, up to the next key. */
interface Field {
  key: string;
  source: string;
}

function splitFields(lines: string[]): Field[] {
  const fields: Field[] = [];
  for (const line of lines) {
    const [start, key] = FIELD_START.exec(line) ?? [];
    const last = fields.at(-1);
    if (start && key) fields.push({ key: key.toLowerCase(), source: line.slice(start.length) });
    else if (last && !line.startsWith('#')) last.source += `\n${line}`;
  }
  return fields.slice(0, MAX_FIELDS);
}

/** A value as its author sees it: its lines joined, without the quotes or block marker around them. */
function readAsText({ source }: Field): string {
  const lines = source.replace(/^[ \t]*[|>][+-]?[ \t]*\n/, '').split('\n');
  const text = lines
    .map((line) => line.trim())
    .filter(Boolean)
    .join(' ');
  return /^(["']).*\1$/s.test(text) ? text.slice(1, -1) : text;
}

function readField(field: Field): unknown {
  const source = field.source.replace(/^\t+/gm, (tabs) => '  '.repeat(tabs.length)).replaceAll('\n', '\n ');
  try {
    const { value, warnings } = readYaml(field.key, `value: ${source}`);
    return warnings?.length ? readAsText(field) : (value as JsonObject).value;
  } catch {
    return readAsText(field);
  }
}

/** YAML reads `Fixes issue #12` as `Fixes issue`, `[Beta]` as a list, and the version `1.10` as 1.1. */
function readTextField(field: Field, parsed: unknown): unknown {
  if (parsed === null || /^\s*["'|>&*]/.test(field.source)) return parsed;
  if (typeof parsed === 'string' && !/ #\S/.test(field.source)) return parsed;
  return readAsText(field).split(' # ')[0]?.trim();
}

/**
 * Frontmatter's fields, with their keys in lower case. Much of it is not YAML, mostly for a colon in the
 * description. Then each field is read alone, so that one such field costs no other.
 */
export function readFrontmatter(file: string, lines: string[]): { fields: JsonObject; warnings: string[] } {
  const indent = lines.find((line) => line.trim())?.search(/\S/) ?? 0;
  const written = splitFields(
    lines.map((line) => (line.slice(0, indent).trim() ? line : line.slice(indent))),
  );
  const warnings: string[] = [];
  let whole: unknown;
  try {
    const document = readYaml(file, lines.join('\n'));
    whole = document.value;
    warnings.push(...(document.warnings ?? []));
  } catch (error) {
    warnings.push(`${errorMessage(error)} Its frontmatter was read field by field.`);
  }
  const fields = new Map(
    isJsonObject(whole)
      ? Object.entries(whole).map(([key, value]) => [key.toLowerCase(), value])
      : written.map((field) => [field.key, readField(field)]),
  );
  for (const key of TEXT_FIELDS) {
    const field = written.findLast((candidate) => candidate.key === key);
    if (field) fields.set(key, readTextField(field, fields.get(key)));
  }
  return { fields: Object.fromEntries(fields), warnings };
}
