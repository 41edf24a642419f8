import { z } from 'zod';
import { idSchema, labelSchema, pageSchema, timeSchema } from './common.js';
import { warningsSchema } from './warnings.js';

export const newWebhookSchema = z.strictObject({
  url: z.url({ protocol: /^https?$/, normalize: true }).max(2000),
  types: z.array(labelSchema).max(50).default([]).describe('The event types to send; empty for all.'),
});
export type NewWebhook = z.infer<typeof newWebhookSchema>;

export const webhookSchema = z.object({
  id: idSchema,
  url: z.string(),
  types: z.array(z.string()),
  createdAt: timeSchema,
  pending: z.int().describe('Deliveries still being tried.'),
  failed: z.int().describe('Deliveries that were given up.'),
  lastError: z.string().nullable(),
  disabledAt: timeSchema.nullable().describe('When it answered 410 Gone. Nothing more is sent to it.'),
  warnings: warningsSchema,
});
export type WebhookInfo = z.infer<typeof webhookSchema>;
export const webhookPageSchema = pageSchema(webhookSchema);

export const createdWebhookSchema = webhookSchema.extend({
  secret: z.string().describe('Verifies the Standard Webhooks signature. Shown once.'),
});
export type CreatedWebhook = z.infer<typeof createdWebhookSchema>;
