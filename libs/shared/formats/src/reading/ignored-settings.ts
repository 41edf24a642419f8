import { z } from 'zod';
import {
  asArray,
  asObject,
  isMisspelling,
  MAX_COMPARED_CHARS,
  unknownNameWarning,
  withBoundedErrors,
} from '#shared/contracts';
import type { Document } from './documents.js';

export const MAX_IGNORED_SETTINGS = 20;

const toWords = (key: string): string[] =>
  key.split(/[_-]|(?<=[a-z])(?=[A-Z])/).map((word) => word.toLowerCase());

/** Misspelt, in another style, or with a word left out, as `requires_approval` is of `requires_user_approval`. */
function isNear(given: string, known: string): boolean {
  if (given.length > MAX_COMPARED_CHARS) return false;
  if (isMisspelling(given, known)) return true;
  const words = toWords(given);
  const isInKnown = (word: string): boolean =>
    toWords(known).some((own) => own === word || isMisspelling(word, own));
  return words.length > 1 && words.every(isInKnown);
}

function* findIgnored(
  file: string,
  schema: z.core.$ZodType,
  value: unknown,
  path: string[],
): Generator<string> {
  if (value == null) return;
  const where = (): string => (path.length > 0 ? `${file}, ${path.join('.')}` : file);
  if (schema instanceof z.ZodCatch) {
    const [issue] = z.safeParse(withBoundedErrors(schema.unwrap()), value).error?.issues ?? [];
    if (issue) yield `${where()}: is not valid, so it has no effect. ${issue.message}.`;
    else yield* findIgnored(file, schema.unwrap(), value, path);
  } else if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) {
    yield* findIgnored(file, schema.unwrap(), value, path);
  } else if (schema instanceof z.ZodPipe) {
    yield* findIgnored(file, schema.out, value, path);
  } else if (schema instanceof z.ZodArray) {
    for (const [index, item] of asArray(value).entries())
      yield* findIgnored(file, schema.element, item, [...path, String(index)]);
  } else if (schema instanceof z.ZodObject) {
    const [given, fields] = [asObject(value), new Map(Object.entries<z.core.$ZodType>(schema.shape))];
    const unset = [...fields.keys()].filter((name) => given[name] == null);
    for (const [key, item] of Object.entries(given)) {
      const field = fields.get(key);
      if (field) yield* findIgnored(file, field, item, [...path, key]);
      const meant = field || item === null ? [] : unset.filter((name) => isNear(key, name));
      if (meant.length > 0) yield unknownNameWarning(where(), key, 'setting', meant);
    }
  }
}

/**
 * Warnings for what a lenient schema drops: a value that a `catch` replaces, and an unknown key that is near a known one.
 * Other unknown keys are usual, since skills carry settings for their own frameworks.
 */
export function listIgnoredSettings(
  { file, value, warnings = [] }: Omit<Document, 'findLine'>,
  schema: z.core.$ZodType,
): string[] {
  return [...warnings, ...findIgnored(file, schema, value, []).take(MAX_IGNORED_SETTINGS)];
}
