import { z } from 'zod';

export function count(fallback: number, description: string): z.ZodDefault<z.ZodCoercedNumber> {
  return z.coerce.number().int().min(1).default(fallback).describe(description);
}

export function commaList<Item>(
  item: z.ZodType<Item, string>,
  fallback: readonly Item[],
  description: string,
): z.ZodType<Item[]> {
  return z
    .string()
    .transform((text) => text.split(',').flatMap((part) => part.trim() || []))
    .pipe(z.array(item))
    .default([...fallback])
    .describe(description);
}

export function json<Value>(value: z.ZodType<Value>, description: string): z.ZodType<Value | undefined> {
  return z
    .string()
    .transform((text, context): unknown => {
      try {
        return JSON.parse(text);
      } catch {
        context.addIssue('must be JSON');
        return z.NEVER;
      }
    })
    .pipe(value)
    .optional()
    .describe(description);
}
