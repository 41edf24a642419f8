import { z } from 'zod';
import { idSchema, jsonObjectSchema } from './common.js';
import { SKILL_NAME, type Binding } from './skills.js';

export const CODE_TOOL = 'run_code';
export const MAX_CHILD_CALLS = 1000;

/** A tool that is a kept program. */
export interface ProgramBinding extends Binding {
  runtime: 'program';
  code: string;
}

/** A program's `timeoutMs` bounds each stretch in memory. Its limits on calls and computing bound the whole. */
export const PROGRAM_TOOL_FIELDS = {
  tier: 'CONTROLLED',
  lane: 'sandbox',
  resumable: true,
  timeoutMs: 3_600_000,
} as const;

export const keepProgramSchema = z.strictObject({
  callId: idSchema.describe('A call of `run_code` that succeeded.'),
  name: z.string().regex(SKILL_NAME, 'must be 1 to 128 letters, digits, "_", "." or "-"'),
  description: z.string().min(1).max(2000).describe('What it does, for the models that will call it.'),
  inputSchema: jsonObjectSchema
    .optional()
    .describe('The schema of its `args`. Default: those of the call, each required and of the same type.'),
});
export type KeepProgram = z.infer<typeof keepProgramSchema>;
