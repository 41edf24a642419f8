import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { runPaced } from '#platform/process';
import { errorMessage } from '#shared/contracts';
import { defineTool, failed, type BuiltinCall } from '../builtin.js';
import { evaluate } from './arithmetic.js';

const input = z.object({
  expression: z.string().min(1).max(1000).describe('For example: sqrt(2) * (1 + 3) ** 2'),
});

export class CalculateTool implements Runtime {
  static readonly tool = defineTool({
    name: 'calculate',
    description:
      'Works out an arithmetic expression: + - * / // % and ** or ^ for powers, pi, e, abs, round, floor, ceil, min, max, sqrt, exp, log, log10, log2 and trigonometry in radians. Integers are exact; one too long for a JSON number is given as a string.',
    tier: 'SAFE',
    pure: true,
    readOnly: true,
    input,
  });

  async run({ tenant, args: { expression } }: BuiltinCall<typeof input>): Promise<ToolResult> {
    try {
      const { value, text } = await runPaced(tenant.id, () => evaluate(expression));
      return { output: `${expression} = ${text}`, data: { value } };
    } catch (error) {
      return failed('bad_expression', `Cannot calculate ${expression}: ${errorMessage(error)}.`);
    }
  }
}
