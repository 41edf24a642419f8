import { z } from 'zod';
import { idSchema } from './common.js';
import { laneSchema, tierSchema } from './tiers.js';

export const workerSchema = z.object({
  id: idSchema,
  host: z.string(),
  version: z.string(),
  lanes: z.array(laneSchema),
  tiers: z.array(tierSchema),
  missing: z.record(z.string(), z.string()).describe('The runtimes it cannot offer, each with the reason.'),
});
export type WorkerInfo = z.infer<typeof workerSchema>;
export type WorkerOffer = Omit<WorkerInfo, 'id'>;
