import { z } from 'zod';

export const httpResponseSchema = z.object({
  status: z.int(),
  headers: z.record(z.string(), z.string()).describe('By lower-case name, without cookies or credentials.'),
  declared: z.array(z.string()).optional().describe("The headers that the API's document describes."),
});
export type HttpResponse = z.infer<typeof httpResponseSchema>;

/** Documents seldom declare their paging headers, and a model cannot go on without them. */
const ALWAYS_SHOWN =
  /^(link|location|retry-after|content-range|operation-location)$|^x-(wp-)?(total|next-|pagination-|has-?more)|continuation/;

/** The headers of a call's `response` that a model is shown. */
export function headersForModel({ headers, declared = [] }: HttpResponse): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => ALWAYS_SHOWN.test(name) || declared.includes(name)),
  );
}
