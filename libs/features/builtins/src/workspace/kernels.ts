import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { RunningCall, ToolResult } from '#execution/calls';
import { Config, shippedPath } from '#platform/config';
import { withBoundedErrors, MIB, Problem, RESTARTED_NOTE } from '#shared/contracts';
import { prepareMessage, SandboxCallRunner, type SandboxCallContext } from '#execution/runtimes';
import { SANDBOX_FILES_DIR, type Command, type Sandbox } from '#execution/sandbox';
import { withStreams } from './commands.js';
import { buildPackageManagerEnv } from './package-installs.js';

const PROGRAM = 'kernel.py';
/** Starting the sandbox and importing IPython get this on top of the call's timeout. */
const START_MS = 30_000;
const MAX_FIGURES = 20;
const KILLED = 137;

const ENVIRONMENT = {
  MPLBACKEND: 'module://matplotlib_inline.backend_inline',
  // pandas fits a table to the terminal's width.
  COLUMNS: '200',
};

const replySchema = z.object({
  error: z.object({ message: z.string(), isMemory: z.boolean() }).nullable(),
  figures: z.array(z.string()),
});

/** A cell as a command of its own, for a rehearsal. Plain Python would not know `!` and `%` lines. */
export function toLoneCell(code: string): Command {
  const encoded = Buffer.from(code).toString('base64');
  return {
    python: `import base64, IPython
shell = IPython.InteractiveShell.instance()
raise SystemExit(not shell.run_cell(base64.b64decode("${encoded}").decode()).success)`,
  };
}

/** Runs cells in IPython kernels, each of which is an instance with the workspace mounted. */
@Injectable()
export class Kernels {
  private readonly started = new WeakSet<Sandbox>();

  constructor(
    private readonly config: Config,
    private readonly sandboxRunner: SandboxCallRunner,
  ) {}

  async run(call: RunningCall, name: string, code: string): Promise<ToolResult> {
    const output = this.sandboxRunner.streamedOutput(call);
    let sandbox: Sandbox | undefined;
    call.restartClock(START_MS);
    const result = await this.sandboxRunner.run(
      call,
      {
        instance: { kind: 'kernel', name },
        workspace: 'mounted',
        limits: { memoryBytes: this.config.kernelMemoryBytes },
        setUp: (fresh) =>
          fresh.folder(SANDBOX_FILES_DIR).write(PROGRAM, readFileSync(shippedPath('infra/sandbox', PROGRAM))),
      },
      (sandboxed) => {
        ({ sandbox } = sandboxed);
        return this.runCell(call, sandboxed, code);
      },
      output,
    );
    const lines = [
      call.isRestarted && `[${RESTARTED_NOTE}]`,
      result.output,
      sandbox?.closed.aborted
        ? '[The kernel has ended, and its variables are gone.]'
        : call.signal.aborted && sandbox && '[The variables are kept.]',
    ];
    const noted = { ...result, output: lines.filter(Boolean).join('\n') };
    return withStreams(noted, result.error ? 1 : 0, output, this.config.maxDataBytes, call.scrubber);
  }

  private async runCell(call: RunningCall, sandboxed: SandboxCallContext, code: string): Promise<ToolResult> {
    const { sandbox, output } = sandboxed;
    if (!this.started.has(sandbox)) {
      await this.ask(call, sandbox, '', {});
      this.started.add(sandbox);
      sandbox.isInterruptible = true;
    }
    call.restartClock();
    const { error, figures } = await this.ask(call, sandbox, code, await sandboxed.grantedSecrets());
    for (const path of figures.slice(0, MAX_FIGURES))
      await call.attach({ name: posix.basename(path) }, sandbox.folder('/tmp').read(path, call.maxFileBytes));
    const unattached = figures.length - MAX_FIGURES;
    return {
      output: output.text + (unattached > 0 ? `\n[${unattached} more figures are not attached.]` : ''),
      truncated: unattached > 0,
      isOutputComplete: true,
      error: error?.isMemory
        ? this.outOfMemory()
        : error
          ? { code: 'exception', message: error.message }
          : undefined,
    };
  }

  private async ask(
    { tenant }: RunningCall,
    sandbox: Sandbox,
    code: string,
    env: Record<string, string>,
  ): Promise<z.infer<typeof replySchema>> {
    const program = {
      argv: ['python3', '-P', `${SANDBOX_FILES_DIR}/${PROGRAM}`],
      env: { ...buildPackageManagerEnv(this.config), ...ENVIRONMENT },
      fileBytes: Math.max(
        this.config.maxFileBytes,
        tenant.limits.workspaceBytes ?? this.config.maxWorkspaceBytes,
      ),
    };
    // A cell can write a reply of its own, after which the kernel's replies are out of step.
    const prepare = (text: string): Promise<string> =>
      prepareMessage(tenant.id, text).catch(async (error: unknown) => {
        await sandbox.destroy();
        throw error;
      });
    const reply = await sandbox.requestResident(program, { code, env }, prepare).catch((error: unknown) => {
      throw error instanceof Problem && error.extra.exitCode === KILLED ? this.outOfMemory() : error;
    });
    const { data } = withBoundedErrors(replySchema).safeParse(reply);
    if (data) return data;
    await sandbox.destroy();
    throw new Problem('sandbox_failed', 'The kernel gave an answer that makes no sense.');
  }

  private outOfMemory(): Problem {
    const mebibytes = Math.round(this.config.kernelMemoryBytes / MIB);
    return new Problem('out_of_memory', `The kernel ran out of memory. It may use ${mebibytes} MiB.`);
  }
}
