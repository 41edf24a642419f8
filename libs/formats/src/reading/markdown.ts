import { isJsonObject, messageOf, type JsonObject } from '#contracts';
import { readText, readYaml } from './documents.js';
import { badFile, type File } from './files.js';

export interface SkillPage {
  /** The frontmatter, with its keys in lower case. */
  fields: JsonObject;
  body: string;
  warnings: string[];
}

const isFence = (line: string): boolean => line.trim() === '---';

/** Real frontmatter is often not YAML, mostly for a colon in the description. */
function fieldsByLine(lines: string[]): JsonObject {
  const pairs = lines.flatMap((line) => {
    const [, key, value = ''] = /^([\w-]+):(.*)$/.exec(line) ?? [];
    const text = value.trim();
    return key ? [[key, /^(["']).*\1$/.test(text) ? text.slice(1, -1) : text] as const] : [];
  });
  return Object.fromEntries(pairs);
}

/** Splits a SKILL.md into frontmatter and body. */
export function readSkillPage(file: File): SkillPage {
  const lines = readText(file).split('\n');
  const start = lines.findIndex((line) => line.trim() !== '');
  if (start < 0) throw badFile(file.path, 'is empty.');
  const end = isFence(lines[start] ?? '') ? lines.findIndex((line, at) => at > start && isFence(line)) : -1;
  const body = lines
    .slice(end + 1)
    .join('\n')
    .trim();
  if (end < 0) return { fields: {}, body, warnings: [`${file.path} has no frontmatter.`] };

  // Blank lines stand in for the fence, so that line numbers hold.
  const head = lines.slice(0, end).fill('', start, start + 1);
  const warnings: string[] = [];
  let value: unknown;
  try {
    ({ value } = readYaml(file.path, head.join('\n')));
  } catch (error) {
    warnings.push(`${messageOf(error)} Its frontmatter was read line by line.`);
  }
  const entries = Object.entries(isJsonObject(value) ? value : fieldsByLine(head));
  return {
    fields: Object.fromEntries(entries.map(([key, field]) => [key.toLowerCase(), field])),
    body,
    warnings,
  };
}

/** A frontmatter value as one line of text. */
export function textField(value: unknown): string | undefined {
  return typeof value === 'string' || typeof value === 'number'
    ? String(value).trim() || undefined
    : undefined;
}

/** A frontmatter value that is a list, or words with commas between them. */
export function listField(value: unknown): string[] {
  const items: unknown[] = Array.isArray(value) ? value : (textField(value)?.split(',') ?? []);
  return items.flatMap((item) => textField(item) ?? []);
}
