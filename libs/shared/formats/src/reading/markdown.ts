import type { JsonObject } from '#shared/contracts';
import { readText } from './documents.js';
import { badFile, type File } from './files.js';
import { readFrontmatter } from './frontmatter.js';

export interface SkillPage {
  /** The frontmatter, with its keys in lower case. */
  fields: JsonObject;
  body: string;
  warnings: string[];
}

/** The line that ends the frontmatter. A fence that is indented further is part of a value. */
function findEnd(lines: string[], start: number): { end: number; isClosed: boolean } | undefined {
  const opening = lines[start] ?? '';
  if (!/^-{3,}$/.test(opening.trim())) return undefined;
  const indent = opening.indexOf('-');
  const findAfter = (matches: (line: string) => boolean): number =>
    lines.findIndex((line, at) => at > start && matches(line));
  const fences = [
    findAfter((line) => /^-{3,}$/.test(line.trim()) && line.indexOf('-') <= indent),
    findAfter((line) => line.trim() === '---' || line.trimEnd() === '...'),
  ];
  const fence = fences.find((at) => at >= 0);
  if (fence !== undefined) return { end: fence, isClosed: true };
  if (!/^[\w-]+:/.test(lines[start + 1] ?? '')) return undefined;
  const blank = findAfter((line) => line.trim() === '');
  return { end: blank < 0 ? lines.length : blank, isClosed: false };
}

/** Splits a SKILL.md in linear time. `frontmatter` holds its lines, unparsed. */
export function splitSkillPage(file: File): { frontmatter?: string[]; isClosed?: boolean; body: string } {
  const lines = readText(file).split('\n');
  const start = lines.findIndex((line) => line.trim() !== '');
  if (start < 0) throw badFile(file.path, 'is empty.');
  const { end = -1, isClosed } = findEnd(lines, start) ?? {};
  const body = lines
    .slice(end + 1)
    .join('\n')
    .trim();
  if (end < 0) return { body };
  // Blank lines stand in for the fence, so that line numbers hold.
  return { frontmatter: lines.slice(0, end).fill('', start, start + 1), isClosed, body };
}

/** Reads a SKILL.md's frontmatter and body. */
export function readSkillPage(file: File): SkillPage {
  const { frontmatter, isClosed, body } = splitSkillPage(file);
  if (!frontmatter) return { fields: {}, body, warnings: [`${file.path} has no frontmatter.`] };
  const { fields, warnings } = readFrontmatter(file.path, frontmatter);
  if (!isClosed)
    warnings.push(`${file.path}: its frontmatter has no closing ---, and was read to the first blank line.`);
  return { fields, body, warnings };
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
