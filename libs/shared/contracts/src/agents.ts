import { z } from 'zod';
import { idSchema, labelSchema, pageSchema, timeSchema } from './common.js';
import { newKeySchema } from './keys.js';
import { tierSchema } from './tiers.js';
import { withWarnings } from './warnings.js';

export const agentSchema = z.object({
  id: idSchema,
  name: z.string(),
  description: z.string(),
  instructions: z.string(),
  status: z.enum(['active', 'paused', 'archived']),
  user: z.string().nullable(),
  keyId: idSchema.describe('Its own key, derived from its creator’s. Its calls are listed under it.'),
  maxTier: tierSchema,
  tools: z.array(z.string()).nullable(),
  createdAt: timeSchema,
  endedAt: timeSchema
    .nullable()
    .describe('When its key was revoked or expired. It then does nothing more, whatever its `status`.'),
});
export type AgentInfo = z.infer<typeof agentSchema>;

export const describeAgentState = ({ status, endedAt }: AgentInfo): AgentInfo['status'] | 'ended' =>
  endedAt && status !== 'archived' ? 'ended' : status;

export const agentWithWarningsSchema = withWarnings(agentSchema);

export const newAgentSchema = z.strictObject({
  name: labelSchema,
  description: z.string().max(2000).default('').describe('What it is for.'),
  instructions: z.string().max(20_000).default('').describe('Its standing instructions.'),
  ...newKeySchema.pick({ maxTier: true, tools: true }).shape,
  user: labelSchema.optional().describe('The end user that it belongs to.'),
});
export type NewAgent = z.infer<typeof newAgentSchema>;

export const agentPatchSchema = z.strictObject({ status: agentSchema.shape.status });
export const agentQuerySchema = z.object({
  cursor: idSchema.optional().describe('The `nextCursor` of the page before.'),
});
export type AgentQuery = z.infer<typeof agentQuerySchema>;
export const agentPageSchema = pageSchema(agentSchema);
