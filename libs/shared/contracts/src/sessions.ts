import { z } from 'zod';
import { labelSchema, timeSchema } from './common.js';

export const signInLinkSchema = z.object({
  url: z.string().describe('Opens the console signed in, once.'),
  expiresAt: timeSchema,
});
export type SignInLink = z.infer<typeof signInLinkSchema>;

export const linkTokenSchema = z.strictObject({ token: labelSchema.describe('From a sign-in link.') });
