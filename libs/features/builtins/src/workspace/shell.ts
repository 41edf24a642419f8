import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import type { Rehearsal } from '#shared/contracts';
import { bashArguments, type Command } from '#execution/sandbox';
import { defineTool, type BuiltinCall } from '../builtin.js';
import { COMMAND_TOOL_DEFAULTS, CommandRunner, configureCommandTool, timeoutSchema } from './commands.js';

const input = z.object({ command: z.string().describe('A Bash command line.'), timeout: timeoutSchema });
type Call = BuiltinCall<typeof input>;

const toCommand = ({ args }: Call): Command => ({ argv: bashArguments(args.command) });

@Injectable()
export class ShellTool implements Runtime {
  static readonly tool = defineTool({
    ...COMMAND_TOOL_DEFAULTS,
    name: 'shell',
    description:
      'Runs a Bash command in a sandbox, starting in /data. Only files under /data last between calls, and those written under /data/out come back as artifacts.',
    input,
  });
  static readonly configure = configureCommandTool;

  constructor(private readonly commands: CommandRunner) {}

  unavailable(): string | undefined {
    return this.commands.unavailable();
  }

  rehearse(call: Call): Promise<Rehearsal> {
    return this.commands.rehearse(call, toCommand(call));
  }

  run(call: Call): Promise<ToolResult> {
    return this.commands.run(call, toCommand(call));
  }
}
