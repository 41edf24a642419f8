import { distance } from 'fastest-levenshtein';
import { z } from 'zod';

const NEAREST = 3;
/** A comparison costs the product of two lengths. */
export const MAX_COMPARED_CHARS = 64;
export const MAX_COMPARED_NAMES = 5000;

const toCompared = (name: string): string => name.slice(0, MAX_COMPARED_CHARS).toLowerCase();

export const warningsSchema = z
  .array(z.string())
  .describe('Parts that were accepted, but have no effect as things are.');
export const warningListSchema = z.object({ warnings: warningsSchema });
export type WarningList = z.infer<typeof warningListSchema>;
export type WithWarnings<Value> = Value & { warnings: string[] };

export function withWarnings<Shape extends z.ZodRawShape>(
  schema: z.ZodObject<Shape>,
): z.ZodType<WithWarnings<z.output<z.ZodObject<Shape>>>> {
  return schema.extend({ warnings: warningsSchema }) as z.ZodType as z.ZodType<
    WithWarnings<z.output<z.ZodObject<Shape>>>
  >;
}

/** The known names that are spelt most like `given`, which may be a glob or, by mistake, a list. */
function nearestSpellings(given: string, known: readonly string[]): string[] {
  const parts = given
    .split(/[\s,|]+/)
    .filter(Boolean)
    .slice(0, NEAREST)
    .map(toCompared);
  const away = (name: string, part: string): number =>
    distance(part.replaceAll('*', ''), part.endsWith('*') ? name.slice(0, part.length - 1) : name);
  return known
    .slice(0, MAX_COMPARED_NAMES)
    .map((name) => ({ name, away: Math.min(...parts.map((part) => away(toCompared(name), part))) }))
    .sort((a, b) => a.away - b.away)
    .slice(0, NEAREST)
    .map(({ name }) => name);
}

export const isMisspelling = (given: string, name: string): boolean =>
  given !== name &&
  Math.max(given.length, name.length) <= MAX_COMPARED_CHARS &&
  distance(given.toLowerCase(), name.toLowerCase()) <= Math.min(2, name.length / 4);

/** The warning for a name in a setting that stands for nothing. `where` is the setting, and `kind` a noun. */
export function unknownNameWarning(
  where: string,
  given: string,
  kind: string,
  known: readonly string[],
  outcome = 'it has no effect',
): string {
  const nearest = nearestSpellings(given, known);
  return [
    `${where}: "${given}" matches no ${kind}, so ${outcome}.`,
    ...(/\S[\s,|]+\S/.test(given) ? ['Give each name on its own.'] : []),
    ...(nearest.length > 0 ? [`The nearest are: ${nearest.join(', ')}.`] : []),
  ].join(' ');
}
