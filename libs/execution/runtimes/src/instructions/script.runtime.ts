import { posix } from 'node:path';
import { text } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import {
  Runtimes,
  type DiscoveredSkill,
  type CandidateSkill,
  type RunningCall,
  type Runtime,
  type ToolResult,
} from '#execution/calls';
import { Config } from '#platform/config';
import {
  markTruncated,
  KIB,
  Problem,
  type Rehearsal,
  type ScriptBinding,
  type TestReport,
} from '#shared/contracts';
import { warnAboutPrograms } from '#shared/formats';
import { UNDECODABLE_NOTE, bashArguments, Rehearsals, WORKSPACE, type Sandbox } from '#execution/sandbox';
import { Dependencies } from '../code/dependencies.js';
import { CodeInspector } from '../code/code-inspector.js';
import { SKILL_DIR } from '../code/layout.js';
import { requireSource, SkillSandboxes } from '../code/skill-sandboxes.js';
import { installScriptNeeds } from './install-prerequisites.js';
import { scriptProgram, STDIN_FILE } from './script-environment.js';

/** By extension. Any other script starts by its `#!` line. */
const INTERPRETERS: Partial<Record<string, string[]>> = {
  '.py': ['uv', 'run', '--script'],
  '.sh': ['bash'],
  '.bash': ['bash'],
  '.js': ['node'],
  '.cjs': ['node'],
  '.mjs': ['node'],
  '.ts': ['node'],
  '.cts': ['node'],
  '.mts': ['node'],
};

const [STARTED, WRITTEN] = ['.started', '.written'];
const LIST_WRITTEN = `find . -name node_modules -prune -o -type f -newer /tmp/${STARTED} -print 2>/dev/null | head -n 5 > /tmp/${WRITTEN}`;

interface Arguments {
  script?: string;
  args?: string[];
  command?: string;
  stdin?: string;
}

function toArgv({ script, args = [], command, stdin }: Arguments): string[] {
  if ([...args, command].some((arg) => arg?.includes('\0')))
    throw new Problem('invalid_arguments', 'An argument cannot hold U+0000.');
  // Policy reads only the command, and a shell would run its input.
  if (command !== undefined && stdin)
    throw new Problem('invalid_arguments', 'Only a script takes stdin. In a command, use a here-document.');
  if (command !== undefined && script === undefined && args.length === 0) return bashArguments(command);
  if (command !== undefined || script === undefined)
    throw new Problem('invalid_arguments', 'Give either a script with its args, or a command.');
  return [...(INTERPRETERS[posix.extname(script).toLowerCase()] ?? []), `${SKILL_DIR}/${script}`, ...args];
}

/** A command starts in the skill's folder, where a relative path for its result would be lost without a word. */
async function warnAboutWritten(sandbox: Sandbox): Promise<string> {
  if ((await sandbox.run({ argv: ['sh', '-c', LIST_WRITTEN], cwd: SKILL_DIR })) !== 0) return '';
  const paths = (await text(sandbox.folder('/tmp').read(WRITTEN, 32 * KIB))).trim().replaceAll('\n', ', ');
  return (
    paths &&
    `\n[It wrote in the skill's folder, which does not last: ${paths}. Write under ${WORKSPACE} instead.]`
  );
}

/** Runs the scripts and commands of instruction skills, each time in a new process. */
@Injectable()
export class ScriptRuntime implements Runtime {
  constructor(
    private readonly config: Config,
    private readonly dependencies: Dependencies,
    private readonly inspector: CodeInspector,
    private readonly rehearsals: Rehearsals,
    private readonly sandboxes: SkillSandboxes,
    runtimes: Runtimes,
  ) {
    runtimes.register('script', this);
  }

  unavailable(): string | undefined {
    return this.sandboxes.unavailable();
  }

  run(call: RunningCall): Promise<ToolResult> {
    const { script } = call.args as Arguments;
    const argv = toArgv(call.args);
    const isCommand = script === undefined;
    return this.sandboxes.use(
      call,
      async ({ sandbox, output }, secrets) => {
        const isWatched = isCommand && !sandbox.overLimitError;
        if (isWatched) await sandbox.folder('/tmp').write(STARTED, new Uint8Array());
        call.restartClock();
        const exitCode = await this.start(sandbox, argv, call.args, secrets);
        const message = `${script ?? 'The command'} exited with code ${exitCode}.`;
        const altered = markTruncated(output.undecodable);
        const printed = altered.truncatedFields ? `${output.text}\n${UNDECODABLE_NOTE}` : output.text;
        return {
          output: `[exit ${exitCode}]\n${printed}${isWatched ? await warnAboutWritten(sandbox) : ''}`,
          data: { exitCode, stdout: output.stdout, stderr: output.stderr, ...altered },
          truncated: altered.truncatedFields !== undefined,
          error: exitCode === 0 ? undefined : { code: 'nonzero_exit', message },
        };
      },
      // A command can change the skill's files, so scripts never run in its sandbox.
      { workspace: 'mounted', reuseKey: isCommand ? 'command' : undefined },
    );
  }

  /** A command is rehearsed as a call of `shell` is. */
  async rehearse(call: RunningCall): Promise<Rehearsal | undefined> {
    if (call.args.command === undefined) return undefined;
    return this.rehearsals.run(call, async (sandbox) => {
      await this.sandboxes.copy(call.tenant.id, sandbox, requireSource(call));
      return this.start(sandbox, toArgv(call.args), call.args);
    });
  }

  async discover(candidate: CandidateSkill): Promise<DiscoveredSkill> {
    const { skill } = candidate;
    const { needs = { programs: [], modules: [], inline: [] } } = skill.discovery?.binding as ScriptBinding;
    const [unchecked] = warnAboutPrograms(needs);
    const warnings = skill.warnings.filter((warning) => warning !== unchecked);
    const dependencies = await this.dependencies.install(candidate, async (sandbox) => {
      warnings.push(...(await installScriptNeeds(this.config, sandbox, needs)));
      return needs.inline.length > 0;
    });
    return { skill: { ...skill, warnings }, dependencies };
  }

  test(candidate: CandidateSkill): Promise<TestReport> {
    return this.inspector.test(candidate);
  }

  private async start(
    sandbox: Sandbox,
    argv: string[],
    { script, stdin }: Arguments,
    secrets?: Record<string, string>,
  ): Promise<number> {
    if (stdin) await sandbox.folder('/tmp').write(STDIN_FILE, Buffer.from(stdin));
    const program = scriptProgram(this.config, argv, { secrets, hasStdin: Boolean(stdin) });
    return sandbox.run({ ...program, cwd: script === undefined ? SKILL_DIR : WORKSPACE });
  }
}
