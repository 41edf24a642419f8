import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import type { Rehearsal } from '#shared/contracts';
import { defineTool, type BuiltinCall } from '../builtin.js';
import { COMMAND_TOOL_DEFAULTS, CommandRunner, configureCommandTool, timeoutSchema } from './commands.js';
import { Kernels, toLoneCell } from './kernels.js';

const input = z.object({
  code: z.string().describe('A Python program. Print what you want back.'),
  timeout: timeoutSchema,
  kernel: z
    .string()
    .min(1)
    .max(100)
    .optional()
    .describe(
      'Any name. Calls with the same name run in one IPython kernel, as cells of a notebook: variables last, the last expression is shown, and figures come back as images.',
    ),
});
type Call = BuiltinCall<typeof input>;

@Injectable()
export class PythonExecTool implements Runtime {
  static readonly tool = defineTool({
    ...COMMAND_TOOL_DEFAULTS,
    name: 'python_exec',
    description:
      'Runs Python in a sandbox, starting in /data, with numpy, pandas, matplotlib, httpx and requests. Variables last between calls only in a named kernel. Files under /data and packages from pip install always last, and files written under /data/out come back as artifacts.',
    instanceArgument: 'kernel',
    input,
  });
  static readonly configure = configureCommandTool;

  constructor(
    private readonly commands: CommandRunner,
    private readonly kernels: Kernels,
  ) {}

  unavailable(): string | undefined {
    return this.commands.unavailable();
  }

  async rehearse(call: Call): Promise<Rehearsal> {
    const { code, kernel } = call.args;
    if (kernel === undefined) return this.commands.rehearse(call, { python: code });
    const rehearsal = await this.commands.rehearse(call, toLoneCell(code));
    const doubt = "It ran without the kernel's variables, so the real run may do something else.";
    return { ...rehearsal, incomplete: [doubt, rehearsal.incomplete].filter(Boolean).join(' ') };
  }

  run(call: Call): Promise<ToolResult> {
    const { code, kernel } = call.args;
    return kernel === undefined
      ? this.commands.run(call, { python: code })
      : this.kernels.run(call, kernel, code);
  }
}
