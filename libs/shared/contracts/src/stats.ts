import { z } from 'zod';
import { labelSchema, pageSchema, timeSchema } from './common.js';
import { tierSchema } from './tiers.js';

export const statsQuerySchema = z.strictObject({
  range: z.enum(['1h', '24h', '7d']).default('1h'),
  tier: tierSchema.optional(),
  tool: labelSchema.optional(),
});
export type StatsQuery = z.infer<typeof statsQuerySchema>;

export const callSummarySchema = z.object({
  calls: z.int().describe('Calls that ended.'),
  errors: z.int().describe('Those that failed, timed out or were interrupted.'),
  refused: z.int().describe('Calls that were refused, which `calls` does not include.'),
  p50Ms: z.number().nullable().describe('From queueing to the end, to within 10%.'),
  p95Ms: z.number().nullable(),
});
export type CallSummary = z.infer<typeof callSummarySchema>;

export const statsSchema = z.object({
  total: callSummarySchema,
  series: z.array(callSummarySchema.extend({ at: timeSchema, byTier: z.partialRecord(tierSchema, z.int()) })),
  tools: z.array(callSummarySchema.extend({ tool: z.string(), tier: tierSchema })).describe('Busiest first.'),
});
export type Stats = z.infer<typeof statsSchema>;

export const queueDepthSchema = z.object({
  tier: tierSchema,
  held: z.int(),
  queued: z.int(),
  running: z.int(),
});
export type QueueDepth = z.infer<typeof queueDepthSchema>;
export const queueDepthPageSchema = pageSchema(queueDepthSchema);

export const limitUseSchema = z.object({
  kind: z.enum(['tool', 'skill', 'unfinished']).describe('Those of tools and skills are hourly.'),
  name: z.string(),
  used: z.int(),
  limit: z.int(),
});
export type LimitUse = z.infer<typeof limitUseSchema>;
export const limitUsePageSchema = pageSchema(limitUseSchema);
