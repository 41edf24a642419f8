import { posix } from 'node:path';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { requireShortPath, type Rehearsal } from '#shared/contracts';
import { SandboxCallRunner } from '#execution/runtimes';
import { Rehearsals, WORKSPACE, WORKSPACE_SANDBOX_SPEC } from '#execution/sandbox';
import { defineTool, type BuiltinCall } from '../builtin.js';

const input = z.object({
  path: z.string().min(1).describe('Under /data, or relative to it. Missing folders are made.'),
  content: z.string().describe('The text to write.'),
});
type Call = BuiltinCall<typeof input>;

@Injectable()
export class WriteFileTool implements Runtime {
  static readonly tool = defineTool({
    name: 'write_file',
    description:
      'Writes a text file in the workspace, /data, replacing any that is there. A file under /data/out also comes back as an artifact.',
    tier: 'RESTRICTED',
    lane: 'sandbox',
    input,
  });

  constructor(
    private readonly sandboxRunner: SandboxCallRunner,
    private readonly rehearsals: Rehearsals,
  ) {}

  unavailable(): string | undefined {
    return this.sandboxRunner.unavailable();
  }

  rehearse(call: Call): Promise<Rehearsal> {
    return this.rehearsals.run(call, async (sandbox) => {
      await sandbox.folder(WORKSPACE).write(call.args.path, Buffer.from(call.args.content));
      return null;
    });
  }

  run(call: Call): Promise<ToolResult> {
    const path = posix.resolve(WORKSPACE, requireShortPath(call.args.path));
    const bytes = Buffer.from(call.args.content);
    return this.sandboxRunner.run(call, WORKSPACE_SANDBOX_SPEC, async ({ workspace }) => {
      await workspace?.write(path, bytes.length, bytes);
      const note = call.args.content.isWellFormed()
        ? ''
        : '\n[The content had half of a character, which was written as U+FFFD.]';
      return { output: `Wrote ${bytes.length} bytes to ${path}${note}`, data: { path, size: bytes.length } };
    });
  }
}
