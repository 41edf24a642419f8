import { z } from 'zod';
import { labelSchema } from './common.js';

export const fileQuerySchema = z.strictObject({
  user: labelSchema.optional().describe("Whose workspace. Without it, the tenant's own."),
});
export type FileQuery = z.infer<typeof fileQuerySchema>;

export const fileInfoSchema = z.object({
  path: z.string().describe('Where tools find it.'),
  size: z.int(),
  sha256: z.string(),
});
export type FileInfo = z.infer<typeof fileInfoSchema>;
