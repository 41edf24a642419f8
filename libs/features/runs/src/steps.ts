import { z } from 'zod';
import { artifactSchema, callErrorSchema, opaqueValue } from '#shared/contracts';

export const plannedCallSchema = z.object({
  tool: z.string(),
  args: opaqueValue,
  /** The reason why the call cannot be made. The step gets this as the call's failure. */
  flaw: z.string().optional(),
  sender: z.literal('model').optional(),
  /** Nothing will read the call's `data`, so its outcome is stored without it. */
  dropsData: z.boolean().optional(),
});

/** Time in models and tools, which leaves out every wait, and the models' tokens. */
export const costSchema = z.object({ ms: z.number(), tokens: z.number() });
export type Cost = z.infer<typeof costSchema>;

/** A step's planned calls. The cost is that of the planning. */
export const planSchema = costSchema.partial().extend({
  /** Made at once, side by side. */
  calls: z.array(plannedCallSchema),
  /** In a step with no calls: how long the run gives up its slot before it plans again. */
  pauseMs: z.number().optional(),
  /** The key of the sub-agent that took the step. */
  agentKeyId: z.string().optional(),
});
export type Plan = z.infer<typeof planSchema>;

const outcomeSchema = costSchema.extend({
  id: z.string().nullable(),
  status: z.string(),
  /** The outcome as text for a model. */
  text: z.string(),
  output: z.string(),
  /** Kept out of `text` and `output`, which later steps take as values. */
  prediction: z.string().optional(),
  data: opaqueValue,
  truncated: z.boolean().optional(),
  /** `text` holds the call's `note`. */
  hasNote: z.literal(true).optional(),
  images: z.array(artifactSchema).optional(),
  error: callErrorSchema.nullable(),
});
export const outcomesSchema = z.array(outcomeSchema);
export type Outcome = z.infer<typeof outcomeSchema>;
