import { z } from 'zod';
import type { Config } from '#platform/config';
import { Problem } from '#shared/contracts';
import type { ConfiguredToolFields } from '../builtin.js';

export const readPageSettings = (config: Config): ConfiguredToolFields => ({
  maxOutputChars: config.maxPageChars,
});

export const offsetSchema = z
  .int()
  .min(0)
  .default(0)
  .describe('Where to read on from, as the last reply said.');

interface Excerpt {
  output: string;
  nextOffset: number | null;
  totalChars: number;
}

/** A stretch of a long text, ending with how to read on. */
export function takeExcerpt(
  textFromOffset: string,
  { offset, totalChars }: { offset: number; totalChars: number },
  maxChars: number,
): Excerpt {
  if (offset > totalChars)
    throw new Problem('invalid_arguments', `offset: the text has only ${totalChars} characters.`);
  const part = textFromOffset.slice(0, Math.max(1, maxChars)).replace(/(?<=.)[\ud800-\udbff]$/s, '');
  const end = offset + part.length;
  if (end === totalChars) return { output: part, nextOffset: null, totalChars };
  return {
    output: `${part}\n[${totalChars - end} more characters. Read on with offset=${end}.]`,
    nextOffset: end,
    totalChars,
  };
}
