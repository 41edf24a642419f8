import { z } from 'zod';
import { newKeySchema } from './keys.js';
import { warningsSchema } from './warnings.js';

const requestIdSchema = z
  .string()
  .regex(/^[\w-]{1,64}$/)
  .describe("From the consent page's address.");

export const consentQuerySchema = z.strictObject({ request: requestIdSchema });

export const consentRequestSchema = z.object({
  clientId: z.string(),
  clientName: z.string().nullable().describe("The client's own word."),
  redirectUri: z.string().describe('Where the browser takes the grant.'),
  grantDays: z.int(),
});
export type ConsentRequest = z.infer<typeof consentRequestSchema>;

export const consentSchema = newKeySchema
  .pick({ maxTier: true, tools: true })
  .extend({ request: requestIdSchema, allow: z.boolean() });
export type Consent = z.infer<typeof consentSchema>;

export const consentResultSchema = z.object({
  url: z.string().describe('Where the browser goes next.'),
  warnings: warningsSchema,
});
export type ConsentResult = z.infer<typeof consentResultSchema>;
