import { z } from 'zod';
import { approvalRuleSchema } from './approvals.js';
import { decisionSchema } from './calls.js';
import {
  hostPatternSchema,
  idSchema,
  labelSchema,
  pageSchema,
  tcpAddressSchema,
  timeSchema,
} from './common.js';
import { tierOverridesSchema } from './tenants.js';
import { redactSchema } from './redaction.js';
import { secretNameSchema } from './secrets.js';
import { tierSchema } from './tiers.js';
import { warningsSchema, withWarnings } from './warnings.js';

export const ruleSchema = z.strictObject({
  tool: labelSchema.describe('A glob of tool names.'),
  when: z
    .string()
    .min(1)
    .max(4000)
    .optional()
    .describe('A CEL condition over `args`, `user`, `path`, `key`, `person` and `tool`.'),
  effect: decisionSchema.shape.effect.optional().describe("Without one, the tool's default applies."),
  approval: approvalRuleSchema.optional().describe('With `ask`: who must approve.'),
  reason: labelSchema.optional().describe('Shown to the agent and the reviewer.'),
  tier: tierSchema.optional().describe('Raises the tool to this tier.'),
  perHour: z.int().min(1).optional().describe('Calls of each matching tool in a rolling hour.'),
  per: z
    .enum(['user', 'key'])
    .optional()
    .describe('Gives each its own `perHour`. Default: the tenant shares it.'),
  hosts: z
    .array(hostPatternSchema)
    .max(100)
    .optional()
    .describe('The only hosts it may reach; empty for none.'),
  tcp: z
    .array(tcpAddressSchema)
    .max(100)
    .optional()
    .describe('The only `host:port` addresses that a sandboxed call may open with a socket.'),
  secrets: z
    .array(secretNameSchema)
    .max(100)
    .optional()
    .describe('Secrets whose placeholders `shell` and `python_exec` get as environment variables.'),
});
export type Rule = z.infer<typeof ruleSchema>;

export const policySchema = z.strictObject({
  tiers: tierOverridesSchema.default({}).describe('Tightens the tier defaults.'),
  rules: z.array(ruleSchema).max(500).describe('The first that matches decides.'),
  redact: redactSchema.optional().describe('What is masked in stored calls, within a minute of their end.'),
});
export type Policy = z.infer<typeof policySchema>;

export const policyVersionSchema = policySchema.extend({
  version: z.int().describe('0 until a policy is first set.'),
  createdBy: z.string().nullable(),
  createdAt: timeSchema.nullable(),
});
export type PolicyVersion = z.infer<typeof policyVersionSchema>;
export const policyVersionWithWarningsSchema = withWarnings(policyVersionSchema);
export const policyVersionPageSchema = pageSchema(policyVersionSchema);

/** A policy that was read may be edited and sent back. */
export const policyDraftSchema = policyVersionSchema
  .extend({ warnings: warningsSchema })
  .partial({ warnings: true, version: true, createdBy: true, createdAt: true })
  .transform(({ tiers, rules, redact }): Policy => ({ tiers, rules, ...(redact && { redact }) }));

export const policyOutcomeSchema = decisionSchema
  .pick({ effect: true, reason: true, rule: true, approval: true, hosts: true, tcp: true, secrets: true })
  .extend({
    tier: tierSchema,
    audited: z.boolean(),
    perHour: z.int().nullable(),
    per: ruleSchema.shape.per,
  });
export type PolicyOutcome = z.infer<typeof policyOutcomeSchema>;

export const replaySchema = z.object({
  checked: z.int().describe('How many recent calls and refusals were replayed.'),
  skipped: z.int().describe('Refusals that could not be, because their arguments were not kept.'),
  changes: z.array(
    z.object({
      callId: idSchema,
      refused: z.boolean().describe('The id is that of a refusal, at `/v1/activity/ID`.'),
      tool: z.string(),
      at: timeSchema,
      before: policyOutcomeSchema,
      after: policyOutcomeSchema,
    }),
  ),
});
export type PolicyReplay = z.infer<typeof replaySchema>;
export const replayWithWarningsSchema = withWarnings(replaySchema);

export const reviewSchema = z.strictObject({
  reason: z
    .string()
    .max(2000)
    .refine((text) => text.isWellFormed() && !text.includes('\0'), 'must be plain text')
    .optional()
    .describe('The agent receives it.'),
});
export type Review = z.infer<typeof reviewSchema>;
