import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import type { Rehearsal } from '#shared/contracts';
import type { Command } from '#execution/sandbox';
import { defineTool, type CallOf } from '../builtin.js';
import { COMMAND_TOOL, Commands, commandSetUp, timeoutSchema } from './commands.js';

const input = z.object({ command: z.string().describe('A Bash command line.'), timeout: timeoutSchema });
type Call = CallOf<typeof input>;

/** Linux limits one argument to 128 KiB, so a longer command goes in pieces. */
function toCommand({ args: { command } }: Call): Command {
  const pieces = command.match(/.{1,30000}/gsu) ?? [];
  if (pieces.length <= 1) return { argv: ['bash', '-c', '--', command] };
  return { argv: ['bash', '-c', 'eval "set --; $(printf %s "$@")"', 'bash', ...pieces] };
}

@Injectable()
export class ShellTool implements Runtime {
  static readonly tool = defineTool({
    ...COMMAND_TOOL,
    name: 'shell',
    description:
      'Runs a Bash command in a sandbox, starting in /data. Only files under /data last between calls, and those written under /data/out come back as artifacts.',
    input,
  });
  static readonly setUp = commandSetUp;

  constructor(private readonly commands: Commands) {}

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
