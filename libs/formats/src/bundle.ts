import type { z } from 'zod';
import { invalid, issuesOf, messageOf, Problem } from '#contracts';

/** A refusal that names the file and the cause. */
export function badFile(file: string, cause: string): Problem {
  return new Problem('invalid_skill', `${file}: ${cause}`, { file });
}

export function textOf(content: Uint8Array): string {
  return new TextDecoder().decode(content);
}

export function jsonOf(file: string, content: Uint8Array): unknown {
  try {
    return JSON.parse(textOf(content));
  } catch (error) {
    throw badFile(file, `is not JSON. ${messageOf(error)}`);
  }
}

export function shapeOf<Shape>(file: string, schema: z.ZodType<Shape>, value: unknown): Shape {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problem = invalid('invalid_skill', file, issuesOf(parsed.error));
  problem.extra.file = file;
  throw problem;
}
