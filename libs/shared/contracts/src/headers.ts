import { z } from 'zod';

const RESERVED_HEADER =
  /^(host|connection|content-(length|type)|expect|keep-alive|te|transfer-encoding|upgrade|webhook-.*|mcp-session-id)$/i;
const MAX_HEADERS = 20;

export const headersSchema = z
  .record(
    z.string().regex(/^[\w!#$%&'*+.^`|~-]{1,100}$/, 'is not the name of a header'),
    z.string().regex(/^[\x20-\x7e]{1,8000}$/, 'must be one line of ASCII'),
  )
  .refine((headers) => Object.keys(headers).length <= MAX_HEADERS, `may be ${MAX_HEADERS} at most`)
  .refine(
    (headers) => !Object.keys(headers).some((name) => RESERVED_HEADER.test(name)),
    'may not replace one that Skillyard sets',
  );

/** Headers as people type them, one `Name: value` to a line. The values of a repeated name are joined, as in HTTP. */
export function parseHeaderLines(lines: string[]): Record<string, string> {
  const pairs = lines.filter((line) => line.trim()).map((line) => line.split(/:(.*)/s, 2));
  const groups = Map.groupBy(pairs, ([name = '']) => name.trim());
  return Object.fromEntries(
    [...groups].map(([name, group]) => [
      name,
      group.map(([, value = '']) => value.trim()).join(/^cookie$/i.test(name) ? '; ' : ', '),
    ]),
  );
}
