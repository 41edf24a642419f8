import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { Programs } from '#features/runs';
import { CODE_TOOL, MAX_CHILD_CALLS, PROGRAM_TOOL_FIELDS } from '#shared/contracts';
import { defineTool, type BuiltinCall } from '../builtin.js';

const input = z.object({
  code: z.string().describe('The body of an async function, in JavaScript or TypeScript.'),
  args: z.looseObject({}).optional().describe('Values that the code reads as `args`.'),
});

@Injectable()
export class RunCodeTool implements Runtime {
  static readonly tool = defineTool({
    name: CODE_TOOL,
    description:
      'Runs a program that calls tools. `await tools.NAME(args)` gives {status, output, data, artifacts}, or throws an ' +
      'error with a `code`. You see only what the program returns and logs, so loop, filter and pass data on inside it. ' +
      `Promise.all and timers work; there is no network, file system or import. At most ${MAX_CHILD_CALLS} calls. ` +
      'A call that needs approval pauses the program.',
    ...PROGRAM_TOOL_FIELDS,
    input,
  });

  constructor(private readonly programs: Programs) {}

  unavailable(): string | undefined {
    return this.programs.unavailable();
  }

  run(call: BuiltinCall<typeof input>): Promise<ToolResult> {
    const { code, args = {} } = call.args;
    return this.programs.runSource(call, { code, args });
  }
}
