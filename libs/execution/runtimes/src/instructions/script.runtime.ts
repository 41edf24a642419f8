import { posix } from 'node:path';
import { Injectable } from '@nestjs/common';
import {
  Runtimes,
  type Description,
  type CandidateSkill,
  type RunningCall,
  type Runtime,
  type ToolResult,
} from '#execution/calls';
import { Problem, type TestReport } from '#shared/contracts';
import { Dependencies } from '../code/dependencies.js';
import { CodeInspector } from '../code/code-inspector.js';
import { hostProgram } from '../code/host-protocol.js';
import { SKILL_DIR } from '../code/layout.js';
import { SkillSandboxes } from '../code/skill-sandboxes.js';

/** By extension. Any other script starts by its `#!` line. */
const INTERPRETERS: Partial<Record<string, string>> = {
  '.py': 'python3',
  '.sh': 'bash',
  '.bash': 'bash',
  '.js': 'node',
  '.cjs': 'node',
  '.mjs': 'node',
  '.ts': 'node',
  '.cts': 'node',
  '.mts': 'node',
};

const WITH_STDIN = ['sh', '-c', 'exec "$@" < /tmp/stdin', 'sh'];

/** Runs the scripts of instruction skills, each time in a new process. */
@Injectable()
export class ScriptRuntime implements Runtime {
  constructor(
    private readonly dependencies: Dependencies,
    private readonly inspector: CodeInspector,
    private readonly sandboxes: SkillSandboxes,
    runtimes: Runtimes,
  ) {
    runtimes.register('script', this);
  }

  unavailable(): string | undefined {
    return this.sandboxes.unavailable();
  }

  run(call: RunningCall): Promise<ToolResult> {
    const { script, args = [], stdin } = call.args as { script: string; args?: string[]; stdin?: string };
    if (args.some((arg) => arg.includes('\0')))
      throw new Problem('invalid_arguments', 'An argument cannot hold U+0000.');
    const interpreter = INTERPRETERS[posix.extname(script).toLowerCase()];
    const argv = [
      ...(stdin ? WITH_STDIN : []),
      ...(interpreter ? [interpreter] : []),
      `${SKILL_DIR}/${script}`,
      ...args,
    ];
    return this.sandboxes.use(call, async ({ sandbox, output }, secrets) => {
      if (stdin) await sandbox.folder('/tmp').write('stdin', Buffer.from(stdin));
      call.restartClock();
      const exitCode = await sandbox.run(hostProgram({ argv }, secrets));
      const error =
        exitCode === 0
          ? undefined
          : { code: 'nonzero_exit', message: `${script} exited with code ${exitCode}.` };
      return {
        output: `[exit ${exitCode}]\n${output.text}`,
        data: { exitCode, stdout: output.stdout, stderr: output.stderr },
        error,
      };
    });
  }

  async describe(candidate: CandidateSkill): Promise<Description> {
    return { skill: candidate.skill, dependencies: await this.dependencies.install(candidate) };
  }

  test(candidate: CandidateSkill): Promise<TestReport> {
    return this.inspector.test(candidate);
  }
}
