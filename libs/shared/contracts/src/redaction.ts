import { z } from 'zod';
import { DETECTORS } from './redaction-constants.js';

const pathSchema = z
  .string()
  .max(200)
  .regex(
    /^[^.[\]]+(\.[^.[\]]+|\[(\d+|\*)\])*$/,
    'must be names with dots between them, such as args.card.number or data.items.*.ssn',
  );

export const redactSchema = z.strictObject({
  paths: z
    .array(pathSchema)
    .max(100)
    .optional()
    .describe('Fields, such as `args.password` or `data.items.*.ssn`. Without `args.` or `data.`, of both.'),
  detect: z
    .array(z.enum(DETECTORS))
    .max(DETECTORS.length)
    .optional()
    .describe('Kinds of value, in any text.'),
  patterns: z.array(z.string().min(1).max(500)).max(20).optional().describe('RE2 expressions, in any text.'),
});
export type RedactRules = z.infer<typeof redactSchema>;

export function masksAnything({ paths = [], detect = [], patterns = [] }: RedactRules = {}): boolean {
  return paths.length + detect.length + patterns.length > 0;
}
