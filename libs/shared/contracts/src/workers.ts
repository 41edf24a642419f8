import { z } from 'zod';
import { idSchema, pageSchema } from './common.js';
import { laneSchema, tierSchema } from './tiers.js';

export const workerSchema = z.object({
  id: idSchema,
  host: z.string(),
  version: z.string(),
  lanes: z.array(laneSchema),
  tiers: z.array(tierSchema),
  missing: z.record(z.string(), z.string()).describe('The runtimes it cannot offer, each with the reason.'),
  sandbox: z.string().optional().describe('What its sandboxes run on, once it has started one.'),
});
export type WorkerInfo = z.infer<typeof workerSchema>;
export const workerPageSchema = pageSchema(workerSchema);
export type WorkerAnnouncement = Omit<WorkerInfo, 'id'>;

export const healthSchema = z.object({ status: z.literal('ok') });
export type Health = z.infer<typeof healthSchema>;
