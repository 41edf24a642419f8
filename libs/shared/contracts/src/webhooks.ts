import { z } from 'zod';
import { idSchema, labelSchema, pageSchema, timeSchema } from './common.js';
import { checkEventTypes, EVENT_TYPES } from './events.js';
import { headersSchema } from './headers.js';
import { warningsSchema } from './warnings.js';
import { buildUrlSchema } from './urls.js';

/** Sent only to a webhook that names it. It is not among the events of `/v1/events`. */
export const AUDIT_ENTRY_EVENT = 'audit.entry';

export const MAX_WEBHOOKS = 20;

export const checkWebhookTypes = (types: string[]): string[] =>
  checkEventTypes('types', types, [...EVENT_TYPES, AUDIT_ENTRY_EVENT]);

const formatSchema = z.enum(['standard', 'slack']);

const typesSchema = z.array(labelSchema).max(50);
const signingSecretSchema = z
  .string()
  .regex(
    /^whsec_(?:[A-Za-z\d+/]{4}){8,21}(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/,
    'must be whsec_ and then 24 to 64 random bytes in base64',
  );

export const newWebhookSchema = z.strictObject({
  url: buildUrlSchema({ protocol: /^https?$/, normalize: true }).max(2000),
  types: typesSchema.default([]).describe('The event types to send; empty for all but `audit.entry`.'),
  format: formatSchema
    .default('standard')
    .describe('`slack` sends readable messages, for an incoming webhook.'),
  headers: headersSchema
    .default({})
    .describe('Sent with each request. The values are encrypted, and never shown.'),
  secret: signingSecretSchema.optional().describe('The signing secret. Default: a new one.'),
  fromSeq: z
    .int()
    .min(1)
    .optional()
    .describe('With `audit.entry`: the first entry to send. Default: the next that is made.'),
});
export type NewWebhook = z.infer<typeof newWebhookSchema>;

export const webhookPatchSchema = z.strictObject({
  types: typesSchema.optional(),
  format: formatSchema.optional(),
  headers: headersSchema.optional().describe('Replaces all of them.'),
  secret: signingSecretSchema.optional(),
  fromSeq: newWebhookSchema.shape.fromSeq.describe('With `audit.entry`: moves the feed to this entry.'),
});
export type WebhookPatch = z.infer<typeof webhookPatchSchema>;

export const webhookSchema = z.object({
  id: idSchema,
  url: z.string(),
  types: z.array(z.string()),
  format: formatSchema,
  headerNames: z.array(z.string()),
  createdAt: timeSchema,
  pending: z.int().describe('Deliveries still being tried, and audit entries still to come.'),
  fromSeq: z.int().nullable().describe('The entry that its feed was last told to start at, if any.'),
  nextSeq: z
    .int()
    .nullable()
    .describe('The first audit entry that it has not accepted. Null unless it takes `audit.entry`.'),
  failed: z.int().describe('Deliveries that were given up.'),
  lastError: z.string().nullable(),
  lastDeliveredAt: timeSchema.nullable().describe('When it last accepted an event or a test.'),
  disabledAt: timeSchema.nullable().describe('When it answered 410 Gone. Nothing more is sent to it.'),
  warnings: warningsSchema,
});
export type WebhookInfo = z.infer<typeof webhookSchema>;
export const webhookPageSchema = pageSchema(webhookSchema);

export const createdWebhookSchema = webhookSchema.extend({
  secret: z.string().describe('Verifies the Standard Webhooks signature. Shown once.'),
});
export type CreatedWebhook = z.infer<typeof createdWebhookSchema>;

export const webhookAttemptSchema = z.object({
  id: idSchema,
  eventId: z.string().describe('Sent as `webhook-id`.'),
  type: z.string().describe("The event's type, or `webhook.test`."),
  attempt: z.int().describe('1 for the first try of this event.'),
  at: timeSchema,
  durationMs: z.int(),
  status: z.int().nullable().describe("The endpoint's HTTP status, if it answered."),
  error: z.string().nullable().describe('Null if it was delivered.'),
});
export type WebhookAttempt = z.infer<typeof webhookAttemptSchema>;
export const webhookAttemptPageSchema = pageSchema(webhookAttemptSchema);
