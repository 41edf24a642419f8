import { Injectable } from '@nestjs/common';
import type { CandidateSkill } from '#execution/calls';
import { Config } from '#platform/config';
import {
  errorMessage,
  Problem,
  type Bundle,
  type DeclaredSecret,
  type Skill,
  type TestReport,
} from '#shared/contracts';
import { badFile, isNonSecretVariableName, isTestSuite } from '#shared/formats';
import { Output, Sandboxes, type Sandbox } from '#execution/sandbox';
import { Dependencies } from './dependencies.js';
import { askHost, hostProgram, type Host, type HostReply } from './host-protocol.js';
import { copySkill, SKILL_DIR } from './layout.js';

const LOAD_MS = 30_000;
const TESTS_MS = 120_000;
const MAX_REPORT_CHARS = 20_000;
const MAX_CAUSE_CHARS = 2000;

const PYTEST = ['python3', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', '-p', 'skill_host.async_tests'];

/** Code may read its secrets at import, so each secret gets a dummy value. A setting's dummy parses as a number. */
function dummyValues(secrets: DeclaredSecret[]): Record<string, string> {
  return Object.fromEntries(
    secrets
      .filter(({ hasDefault }) => !hasDefault)
      .map((secret) => [secret.name, isSetting(secret) ? '1' : 'not-a-real-secret']),
  );
}

const isSetting = ({ name, optional = false }: DeclaredSecret): boolean =>
  optional && isNonSecretVariableName(name);

/** The files are named, or a runner would also take in scripts whose names look like a test's. */
function testCommandFor(files: Bundle): string[] {
  const suites = [...files.keys()].filter((path) => isTestSuite(files, path)).map((path) => `./${path}`);
  const python = suites.filter((path) => path.endsWith('.py'));
  if (suites.length === 0)
    throw new Problem('invalid_skill', 'The skill has no tests. Add a test_main.py, or a *.test.js.');
  return python.length > 0 ? [...PYTEST, ...python] : ['node', '--test', ...suites];
}

/** Refuses a skill whose host could not load it. */
export function assertLoaded({ error, fault }: HostReply, entry: string): void {
  if (error == null) return;
  const hint = error.startsWith('ModuleNotFoundError')
    ? '. If it is a package, list it in requirements.txt.'
    : '';
  throw badFile(fault?.file ?? entry, error.slice(0, MAX_CAUSE_CHARS) + hint, fault?.line ?? undefined);
}

/** Marks the tools that the code turned out not to have, and refuses a skill that has none of them. */
export function markMissingExports(skill: Skill, exported: unknown, entry: string): Skill {
  const wanted = skill.tools.filter(({ lane }) => lane === 'sandbox').map(({ id }) => id);
  const found = new Set(Array.isArray(exported) ? exported : []);
  const lacking = wanted.filter((id) => !found.has(id));
  const lackingIds = new Set(lacking);
  const missingExport = (id: string): string => `${entry} exports no function for ${id}.`;
  if (lacking.length === wanted.length)
    throw badFile(entry, `exports no function for ${lacking.join(', ')}.`);
  return {
    ...skill,
    tools: skill.tools.map((tool) =>
      lackingIds.has(tool.id) ? { ...tool, unavailable: missingExport(tool.id) } : tool,
    ),
    warnings: [...skill.warnings, ...lacking.map(missingExport)],
  };
}

/** Runs the code of skills that are not installed: in a throwaway sandbox with no network, secrets or workspace. */
@Injectable()
export class CodeInspector {
  constructor(
    private readonly config: Config,
    private readonly dependencies: Dependencies,
    private readonly sandboxes: Sandboxes,
  ) {}

  async discover(candidate: CandidateSkill, host: Host, dependencies?: Uint8Array): Promise<HostReply> {
    const { secrets, tools } = candidate.skill;
    const request = { op: 'describe', tools: tools.map(({ id }) => id) } as const;
    const end = await this.within(candidate, { dependencies, ms: LOAD_MS }, async (sandbox) => {
      const load = (given: DeclaredSecret[]): Promise<HostReply> =>
        askHost(candidate.tenant.id, sandbox, hostProgram(host, dummyValues(given)), request);
      const reply = await load(secrets);
      if (reply.error == null || !secrets.some(isSetting)) return reply;
      // An optional setting, such as a file path, may have no dummy value that works.
      const unset = await load(secrets.filter((secret) => !isSetting(secret)));
      return unset.error == null ? unset : reply;
    });
    return typeof end === 'string' ? { error: `It did not load. ${end}` } : end;
  }

  async test(candidate: CandidateSkill, env?: Host['env']): Promise<TestReport> {
    const argv = testCommandFor(candidate.files);
    const dependencies = await this.dependencies.install(candidate);
    const output = new Output(this.config.sandboxOutputBytes);
    const command = { ...hostProgram({ argv, env }, dummyValues(candidate.skill.secrets)), cwd: SKILL_DIR };
    const end = await this.within(candidate, { dependencies, output, ms: TESTS_MS }, (sandbox) =>
      sandbox.run(command),
    );
    const text = typeof end === 'string' ? `${output.text}\n[${end}]` : output.text;
    return { passed: end === 0, output: text.slice(-MAX_REPORT_CHARS).toWellFormed() };
  }

  /** Returns the work's result, or a sentence on how the code ended early. Throws on an abort or a lost sandbox. */
  private async within<Result>(
    { tenant, files, signal }: CandidateSkill,
    { dependencies, output, ms }: { dependencies?: Uint8Array; output?: Output; ms: number },
    work: (sandbox: Sandbox) => Promise<Result>,
  ): Promise<Result | string> {
    return this.sandboxes.use({ tenant, user: null }, { signal, output }, async (sandbox) => {
      await copySkill(tenant.id, sandbox, files, dependencies);
      const timer = setTimeout(
        () => void sandbox.destroy(new Error(`It was stopped after ${ms / 1000} s.`)),
        ms,
      );
      return work(sandbox)
        .catch((error: unknown) => {
          signal.throwIfAborted();
          const isLost =
            error instanceof Problem && error.code === 'sandbox_failed' && sandbox.channel.closed.aborted;
          if (isLost) throw error;
          return errorMessage(error);
        })
        .finally(() => clearTimeout(timer));
    });
  }
}
