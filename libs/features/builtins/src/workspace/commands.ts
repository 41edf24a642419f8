import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { RunningCall, ToolResult } from '#execution/calls';
import { Config } from '#platform/config';
import { markTruncated, type Rehearsal } from '#shared/contracts';
import { SandboxCallRunner } from '#execution/runtimes';
import {
  Rehearsals,
  UNDECODABLE_NOTE,
  WORKSPACE_SANDBOX_SPEC,
  type Command,
  type Output,
} from '#execution/sandbox';
import type { ConfiguredToolFields } from '../builtin.js';
import { buildPackageManagerEnv, isPackageInstall } from './package-installs.js';

const HINTS: Partial<Record<number, string>> = {
  137: ' It was killed, as happens when it runs out of memory.',
  153: ' It tried to write a file over the size limit.',
};

/** What `shell` and `python_exec` have in common. */
export const COMMAND_TOOL_DEFAULTS = {
  tier: 'RESTRICTED',
  lane: 'sandbox',
  timeoutArgument: 'timeout',
} as const;

export const configureCommandTool = (config: Config): ConfiguredToolFields => ({
  timeoutMs: config.commandTimeoutMs,
});

export const timeoutSchema = z
  .number()
  .positive()
  .optional()
  .describe('Seconds. Unless the operator has set others, 60 by default and an hour at most.');

/** The result with both streams as its data, cut until they fit. Its `output` has the whole of them. */
export function withStreams(
  result: ToolResult,
  exitCode: number | null,
  { stdout, stderr, undecodable }: Pick<Output, 'stdout' | 'stderr' | 'undecodable'>,
  maxBytes: number,
  scrubber: RunningCall['scrubber'],
): ToolResult {
  const isStopped = result.error?.code === 'output_limit';
  // A cut may fall inside a secret, whose start would then not be masked.
  const cut = (text: string, length: number): string =>
    (isStopped || text.length > length ? scrubber.dropOpenEnd(text.slice(0, length)) : text).toWellFormed();
  const isAltered = undecodable.stdout || undecodable.stderr;
  const output = isAltered ? `${result.output}\n${UNDECODABLE_NOTE}` : result.output;
  const isOutputComplete = !isAltered && (!result.truncated || result.isOutputComplete);
  for (let length = maxBytes; ; length = Math.floor(length / 2)) {
    const data = {
      exitCode,
      stdout: cut(stdout, length),
      stderr: cut(stderr, length),
      ...markTruncated({
        stdout: undecodable.stdout || stdout.length > length,
        stderr: undecodable.stderr || stderr.length > length,
      }),
    };
    if (length === 0 || Buffer.byteLength(JSON.stringify(data)) <= maxBytes)
      return { ...result, output, data, ...(data.truncatedFields && { truncated: true, isOutputComplete }) };
  }
}

/** Runs one command in the caller's workspace. */
@Injectable()
export class CommandRunner {
  constructor(
    private readonly config: Config,
    private readonly sandboxRunner: SandboxCallRunner,
    private readonly rehearsals: Rehearsals,
  ) {}

  unavailable(): string | undefined {
    return this.sandboxRunner.unavailable();
  }

  rehearse(call: RunningCall, command: Command): Promise<Rehearsal> {
    return this.rehearsals.run(call, (sandbox) =>
      sandbox.run({ ...command, env: buildPackageManagerEnv(this.config) }),
    );
  }

  async run(call: RunningCall, command: Command): Promise<ToolResult> {
    const output = this.sandboxRunner.streamedOutput(call);
    let exitCode: number | null = null;
    const result = await this.sandboxRunner.run(
      call,
      WORKSPACE_SANDBOX_SPEC,
      async (sandboxed) => {
        const { sandbox, workspace } = sandboxed;
        const env = await sandboxed.grantedSecrets();
        // In a full workspace, commands may still read and delete.
        const workspaceFullError = workspace?.isFull ? workspace.createFullError() : undefined;
        const packageInstallFileBytes = isPackageInstall(command)
          ? Math.max(call.maxFileBytes, workspace?.limit ?? 0)
          : undefined;
        exitCode = await sandbox.run({
          ...command,
          env: { ...buildPackageManagerEnv(this.config), ...env },
          fileBytes: workspaceFullError ? 0 : packageInstallFileBytes,
        });
        if (exitCode === 0 && 'python' in command) return { output: output.text };
        const text = `[exit ${exitCode}]\n${output.text}`;
        if (exitCode === 0) return { output: text };
        if (workspaceFullError) {
          const { code, message } = workspaceFullError;
          return { output: `${text}\n[${message}]`, error: { code, message } };
        }
        const message = `The command exited with code ${exitCode}.${HINTS[exitCode] ?? ''}`;
        return { output: text, error: { code: 'nonzero_exit', message } };
      },
      output,
    );
    return withStreams(result, exitCode, output, this.config.maxDataBytes, call.scrubber);
  }
}
