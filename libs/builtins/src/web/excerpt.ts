import { z } from 'zod';
import { Problem } from '#contracts';

export const MAX_PAGE_CHARS = 12_000;
const NOTE_CHARS = 200;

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

/** A stretch of a long text that fits a call's output, ending with how to read on. */
export function excerptOf(text: string, offset: number, maxChars = MAX_PAGE_CHARS): Excerpt {
  const totalChars = text.length;
  if (offset > totalChars)
    throw new Problem('invalid_arguments', `offset: the text has only ${totalChars} characters.`);
  const part = text
    .slice(offset, offset + Math.min(maxChars, MAX_PAGE_CHARS - NOTE_CHARS))
    .replace(/(?<=.)[\ud800-\udbff]$/s, '');
  const end = offset + part.length;
  if (end === totalChars) return { output: part, nextOffset: null, totalChars };
  return {
    output: `${part}\n[${totalChars - end} more characters. Read on with offset=${end}.]`,
    nextOffset: end,
    totalChars,
  };
}
