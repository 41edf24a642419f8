import { SkillyardError } from '#shared/sdk';
import type { FieldIssue } from '#shared/contracts';
import { formatBytes } from '../ui/format';

/** The validator's phrases, and what a form says in their place. */
const PHRASES: [RegExp, string][] = [
  [/^Invalid input: expected \w+, received undefined$/, 'is required'],
  [/^Too small: expected \w+ to have >=1 \w+$/, 'is required'],
  [/^Too small: expected \w+ to have >=(.+)$/, 'needs at least $1'],
  [/^Too big: expected \w+ to have <=(.+)$/, 'can have at most $1'],
  [/^Too small: expected \w+ to be >=(.+)$/, 'must be at least $1'],
  [/^Too small: expected \w+ to be >(.+)$/, 'must be more than $1'],
  [/^Too big: expected \w+ to be <=(.+)$/, 'must be at most $1'],
  [/^Invalid input: expected int, .*$/, 'must be a whole number'],
  [/^Invalid input: expected array, .*$/, 'must be a list'],
  [/^Invalid input: expected (?:object|record), .*$/, 'must be a JSON object'],
  [/^Invalid input: expected string, .*$/, 'must be text'],
  [/^Invalid input: expected (\w+), .*$/, 'must be a $1'],
  [/^Invalid option: expected one of /, 'must be one of '],
  [/^Invalid string: must /, 'must '],
];

/** A message or warning of the API in a person's words. */
export function reword(message: string): string {
  return PHRASES.reduce((text, [phrase, words]) => text.replace(phrase, words), message)
    .replace(/\b(\d{4,}) bytes\b/g, (_, bytes: string) => formatBytes(Number(bytes)))
    .replace(/\brules\[(\d+)](\.\w+)?/g, (_, index: string, field?: string) =>
      describePath(`rules.${index}${field ?? ''}`, ''),
    );
}

/** `rules.0.perHour` becomes "Rule 1, per hour". A label stands in front, for the part of the path before this. */
function describePath(path: string, label: string): string {
  const words = path
    .split('.')
    .filter(Boolean)
    .reduce((before, part) => {
      if (/^\d+$/.test(part)) return `${before.replace(/s$/, '')} ${Number(part) + 1}`;
      const name = part.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
      return before ? `${before}, ${name}` : name;
    }, label);
  return label ? words : words.replace(/^./, (letter) => letter.toUpperCase());
}

export function describeIssue({ path, message }: FieldIssue, label = ''): string {
  return [describePath(path, label), reword(message)].filter(Boolean).join(': ');
}

/** A bad field that the console itself finds. It is shown like the server's. */
export class FieldError extends Error {
  constructor(readonly issue: FieldIssue) {
    super(describeIssue(issue));
  }
}

export function listIssues(error: unknown): FieldIssue[] {
  if (error instanceof FieldError) return [error.issue];
  const issues = error instanceof SkillyardError && error.problem?.issues;
  return Array.isArray(issues) ? (issues as FieldIssue[]) : [];
}

export function describeError(error: { message: string }): string {
  const issues = listIssues(error).map((issue) => describeIssue(issue));
  return issues.join('\n') || reword(error.message);
}
