import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { defineTool, type BuiltinCall } from '../builtin.js';

const input = z.object({ message: z.string().describe('The text to send back.') });

export class EchoTool implements Runtime {
  static readonly tool = defineTool({
    name: 'echo',
    description: 'Sends a message back unchanged. Useful for checking a connection.',
    tier: 'SAFE',
    pure: true,
    readOnly: true,
    input,
  });

  run({ args: { message } }: BuiltinCall<typeof input>): Promise<ToolResult> {
    return Promise.resolve({ output: message, data: { message } });
  }
}
