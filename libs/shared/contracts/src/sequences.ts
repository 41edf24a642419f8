import { z } from 'zod';
import { labelSchema } from './common.js';
import type { Binding } from './skills.js';

const affixes = { prefix: z.string().optional(), suffix: z.string().optional() };

/** Where a step's argument comes from. With a prefix or suffix (even an empty one) the value becomes text. */
export const argumentSourceSchema = z.union([
  z.strictObject({ value: z.unknown() }).refine((source) => 'value' in source, 'needs value, param or step'),
  z.strictObject({ param: z.string(), ...affixes }),
  z.strictObject({ step: z.int().min(0), path: z.array(z.union([z.string(), z.int()])), ...affixes }),
]);
export type ArgumentSource = z.infer<typeof argumentSourceSchema>;

export const sequenceStepSchema = z.strictObject({
  tool: labelSchema,
  args: z.record(z.string(), argumentSourceSchema).default({}),
});
export type SequenceStep = z.infer<typeof sequenceStepSchema>;

/** A tool that is other tools called in order. */
export interface SequenceBinding extends Binding {
  runtime: 'sequence';
  steps: SequenceStep[];
}
