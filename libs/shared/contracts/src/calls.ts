import { z } from 'zod';
import { approvalProgressSchema, approvalRuleSchema } from './approvals.js';
import {
  idSchema,
  jsonObjectSchema,
  labelSchema,
  pageQuerySchema,
  pageSchema,
  timeSchema,
} from './common.js';
import { httpResponseSchema } from './http-response.js';
import { riskSchema } from './risk.js';
import { tierSchema } from './tiers.js';

export const OPEN_STATUSES = ['awaiting_approval', 'queued', 'running'] as const;
export const FINAL_STATUSES = [
  'succeeded',
  'failed',
  'timed_out',
  'cancelled',
  'rejected',
  'interrupted',
] as const;
export const callStatusSchema = z.enum([...OPEN_STATUSES, ...FINAL_STATUSES]);
export type CallStatus = z.infer<typeof callStatusSchema>;
export type FinalStatus = (typeof FINAL_STATUSES)[number];

export function isFinal(status: CallStatus): status is FinalStatus {
  return (FINAL_STATUSES as readonly string[]).includes(status);
}

export const DEFAULT_WAIT_MS = 30_000;
export const MAX_WAIT_MS = 300_000;

export const callRequestSchema = z.strictObject({
  tool: labelSchema,
  args: jsonObjectSchema.default({}),
  user: labelSchema.optional().describe("The agent's end user."),
  session: labelSchema.optional().describe('Groups the calls of one conversation.'),
  waitMs: z.int().min(0).max(MAX_WAIT_MS).default(DEFAULT_WAIT_MS),
  timeoutMs: z.int().min(1).optional(),
  dryRun: z.boolean().optional(),
});
export type CallRequest = Omit<z.infer<typeof callRequestSchema>, 'waitMs'>;

export const artifactSchema = z.object({
  id: idSchema,
  name: z.string(),
  contentType: z.string(),
  size: z.int(),
  url: z.string().describe('Its path on the gateway.'),
  redacted: z
    .boolean()
    .optional()
    .describe('True if its content was masked. No tool then takes it as a file.'),
});
export type Artifact = z.infer<typeof artifactSchema>;

export const callErrorSchema = z.object({ code: z.string(), message: z.string() });
export type CallError = z.infer<typeof callErrorSchema>;

export const callResultSchema = z.object({
  output: z.string().describe('Text for the model.'),
  data: z.unknown().describe('The structured result.'),
  note: z
    .string()
    .optional()
    .describe("Text to show with the output, such as the fields that stood beside a skill's `data`."),
  error: callErrorSchema.nullable(),
  truncated: z.boolean(),
  incomplete: z
    .boolean()
    .optional()
    .describe('True if the tool itself cut or altered its output, so that no `output.txt` holds the whole.'),
  artifacts: z.array(artifactSchema),
  hosts: z.array(z.string()).describe('The hosts it contacted.'),
  response: httpResponseSchema.optional().describe('For an HTTP tool that got a reply.'),
  content: z
    .array(jsonObjectSchema)
    .optional()
    .describe(
      "An MCP tool's content blocks, unless that is one plain text. In place of its bytes, a block has `artifactId`.",
    ),
  restarted: z
    .boolean()
    .optional()
    .describe('True if its kernel, browser or MCP server was started again, without the earlier state.'),
});
export type CallResult = z.infer<typeof callResultSchema>;

export const decisionSchema = z.object({
  effect: z.enum(['allow', 'ask', 'deny']),
  reason: z.string(),
  rule: z.int().nullable().describe('Index of the deciding rule; null when a default decided.'),
  policyVersion: z.int(),
  approval: approvalRuleSchema.optional().describe('Who must approve the call.'),
  shellApproval: approvalRuleSchema
    .optional()
    .describe("For a skill's command: a rule for `shell` that its approvers must meet too."),
  hosts: z.array(z.string()).optional().describe('The only hosts the call may reach.'),
  tcp: z.array(z.string()).optional().describe('The addresses that its sandbox may open with a socket.'),
  secrets: z.array(z.string()).optional().describe('The secrets whose placeholders its command gets.'),
});
export type Decision = z.infer<typeof decisionSchema>;

export const callSchema = z.object({
  id: idSchema,
  tool: z.string(),
  tier: tierSchema,
  status: callStatusSchema,
  ...callResultSchema.shape,
  args: jsonObjectSchema,
  risk: riskSchema.nullable(),
  decision: decisionSchema,
  approval: z
    .object({
      url: z.string(),
      expiresAt: timeSchema,
      rehearsing: z.boolean().describe('Its rehearsal or prediction has yet to arrive in `risk`.'),
      decidedBy: z.string().nullable(),
      decidedByName: z.string().nullable().describe('The name of the key that decided.'),
      decidedAt: timeSchema.nullable(),
      reason: z.string().nullable(),
      ...approvalProgressSchema.shape,
    })
    .nullable(),
  cancelledBy: z
    .string()
    .nullable()
    .describe('Who cancelled it, or the call that made it: `key:ID` or `operator`.'),
  cancelledByName: z.string().nullable().describe('The name of that key.'),
  keyId: idSchema,
  keyName: z.string().nullable(),
  user: z.string().nullable(),
  session: z.string().nullable(),
  parentId: idSchema.nullable(),
  skillDigest: z.string().nullable().describe('The skill version it is pinned to.'),
  dryRun: z.boolean(),
  redacted: z.boolean().describe("True once the policy's `redact` has masked some of what the call stored."),
  attempt: z.int(),
  createdAt: timeSchema,
  startedAt: timeSchema.nullable(),
  finishedAt: timeSchema.nullable(),
});
export type Call = z.infer<typeof callSchema>;
export const callPageSchema = pageSchema(callSchema);

/** Not `z.stringbool`, which OpenAPI would describe as text. */
const flagSchema = z.preprocess(
  (text) => (text === 'true' || text === 'false' ? text === 'true' : text),
  z.boolean(),
);

export const callFilterSchema = pageQuerySchema.extend({
  cursor: idSchema.optional(),
  order: z.enum(['newest', 'oldest']).optional().describe('Which come first. Default: the newest.'),
  waitingForMe: flagSchema.optional().describe('Only held calls that the reader may approve.'),
  tool: labelSchema.optional(),
  tier: tierSchema.optional(),
  status: callStatusSchema.optional(),
  keyId: idSchema.optional(),
  user: labelSchema.optional(),
  session: labelSchema.optional(),
  parentId: idSchema.optional(),
  since: timeSchema.optional(),
  until: timeSchema.optional(),
});
export type CallFilter = z.infer<typeof callFilterSchema>;

export const waitQuerySchema = z.strictObject({
  waitMs: z.coerce.number().int().min(0).max(MAX_WAIT_MS).default(0),
});

const progressSchema = z.object({
  progress: z.number(),
  total: z.number().optional(),
  message: z.string().optional(),
});
export type Progress = z.infer<typeof progressSchema>;

/** From the least severe. */
export const logLevelSchema = z.enum([
  'debug',
  'info',
  'notice',
  'warning',
  'error',
  'critical',
  'alert',
  'emergency',
]);
export type LogLevel = z.infer<typeof logLevelSchema>;

const logMessageSchema = z.object({
  level: logLevelSchema,
  logger: z.string().optional(),
  data: z.unknown(),
});
export type LogMessage = z.infer<typeof logMessageSchema>;

export const outputChunkSchema = z.object({
  stream: z.enum(['stdout', 'stderr']),
  text: z.string(),
  progress: progressSchema.optional().describe('The report of an MCP server that the text stands for.'),
  log: logMessageSchema
    .optional()
    .describe('A log message of an MCP server, if the MCP client asked for those.'),
  task: z.literal(true).optional().describe('The MCP server runs the call as a task.'),
});
export type OutputChunk = z.infer<typeof outputChunkSchema>;

/** What `GET /v1/calls/:id/events` sends. The last event is a final status. */
export const callEventSchema = z.discriminatedUnion('event', [
  z.object({ event: z.literal('status'), data: callSchema }),
  z.object({ event: z.literal('output'), data: outputChunkSchema }),
]);
export type CallEvent = z.infer<typeof callEventSchema>;
