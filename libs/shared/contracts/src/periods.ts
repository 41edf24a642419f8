import { z } from 'zod';

/** The filters that bound a period. `until` is not part of the period. */
export type PeriodBound = 'since' | 'until';

const daySchema = z.iso.date();
const momentSchema = z.iso.datetime({ local: true, offset: true });

/**
 * A filter's value for a date or time as a person types it, in the local zone unless it names another. A date
 * with no time counts as a whole day at either end. Undefined for any other text.
 */
export function parsePeriodBound(bound: PeriodBound, text: string): string | undefined {
  if (momentSchema.safeParse(text).success) return new Date(text).toISOString();
  if (!daySchema.safeParse(text).success) return undefined;
  return new Date(`${text}T${bound === 'since' ? '00' : '24'}:00`).toISOString();
}
