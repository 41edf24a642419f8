import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import type { Rehearsal } from '#shared/contracts';
import { defineTool, type CallOf } from '../builtin.js';
import { COMMAND_TOOL, Commands, commandSetUp, timeoutSchema } from './commands.js';

const input = z.object({
  code: z.string().describe('A Python program. Print what you want back.'),
  timeout: timeoutSchema,
});
type Call = CallOf<typeof input>;

@Injectable()
export class PythonExecTool implements Runtime {
  static readonly tool = defineTool({
    ...COMMAND_TOOL,
    name: 'python_exec',
    description:
      'Runs Python in a sandbox, starting in /data, with numpy, pandas, matplotlib, httpx and requests. Variables do not last between calls; files under /data do, and those written under /data/out come back as artifacts.',
    input,
  });
  static readonly setUp = commandSetUp;

  constructor(private readonly commands: Commands) {}

  unavailable(): string | undefined {
    return this.commands.unavailable();
  }

  rehearse(call: Call): Promise<Rehearsal> {
    return this.commands.rehearse(call, { python: call.args.code });
  }

  run(call: Call): Promise<ToolResult> {
    return this.commands.run(call, { python: call.args.code });
  }
}
