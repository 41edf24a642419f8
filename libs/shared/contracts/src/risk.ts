import { z } from 'zod';
import { timeSchema } from './common.js';
import { listFirst } from './shortening.js';

const changeSchema = z.object({ path: z.string(), diff: z.string().optional() });

export const rehearsalSchema = z.object({
  created: z.array(changeSchema),
  modified: z.array(changeSchema),
  deleted: z.array(changeSchema),
  hosts: z.array(z.string()).describe('Hosts it tried to reach; each was refused.'),
  exitCode: z.int().nullable(),
  incomplete: z.string().nullable().describe('Why this may not be the whole story.'),
  at: timeSchema,
});
export type Rehearsal = z.infer<typeof rehearsalSchema>;

/** Lines of text for what happened in a rehearsal apart from its changes to files. */
export function listRehearsalNotes(
  { hosts, exitCode, incomplete }: Rehearsal,
  maxHosts = Infinity,
): string[] {
  return [
    ...(hosts.length > 0 ? [`It tried to reach: ${listFirst(hosts, maxHosts)}`] : []),
    ...(exitCode ? [`It exited with ${exitCode}.`] : []),
    ...(incomplete ? [`That may not be all: ${incomplete}`] : []),
  ];
}

export const riskSchema = z.object({
  level: z.enum(['low', 'medium', 'high']),
  reasons: z.array(z.string()),
  rehearsal: rehearsalSchema.optional(),
  prediction: z
    .string()
    .optional()
    .describe("The model's guess at its consequences. It never changes the level."),
});
export type Risk = z.infer<typeof riskSchema>;

/** What a prediction adds to the end of a call's output. */
export function predictionNote(prediction: string | undefined): string {
  return prediction ? `\n[ANTICIPATORY SIMULATION]: ${prediction}` : '';
}

/** A call's output as its tool gave it. */
export function withoutPrediction(output: string, prediction: string | undefined): string {
  const note = predictionNote(prediction);
  return output.endsWith(note) ? output.slice(0, output.length - note.length) : output;
}
