import { Injectable } from '@nestjs/common';
import type { Draft } from '#calls';
import { Config } from '#config';
import { messageOf, Problem, type Skill, type TestReport } from '#contracts';
import { badFile } from '#formats';
import { Output, Sandboxes, type Sandbox } from '#sandbox';
import { Dependencies } from './dependencies.js';
import { askHost, programOf, type Host, type HostReply } from './host-protocol.js';
import { furnish, SKILL_DIR } from './layout.js';

const LOAD_MS = 30_000;
const TESTS_MS = 120_000;
const MAX_REPORT_CHARS = 20_000;
const MAX_CAUSE_CHARS = 2000;

const PYTEST = ['python3', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', '-p', 'skill_host.async_tests'];
const TEST_RUNNERS: [RegExp, string[]][] = [
  [/(^|\/)test_[^/]*\.py$/, PYTEST],
  [/\.test\.[cm]?js$/, ['node', '--test']],
];

/** Code may read its secrets while it is imported, so each has a value that opens nothing. */
function standInsFor({ secrets }: Skill): Record<string, string> {
  return Object.fromEntries(secrets.map(({ name }) => [name, 'not-a-real-secret']));
}

/** Refuses a skill whose host could not load it. */
export function assertLoaded({ error, fault }: HostReply, entry: string): void {
  if (error == null) return;
  const hint = fault?.missingModule ? '. If it is a package, list it in requirements.txt.' : '';
  throw badFile(fault?.file ?? entry, error.slice(0, MAX_CAUSE_CHARS) + hint, fault?.line ?? undefined);
}

/** Marks the tools that the code turned out not to have, and refuses a skill that has none of them. */
export function withExported(skill: Skill, exported: unknown, entry: string): Skill {
  const lacking = skill.tools
    .map(({ id }) => id)
    .filter((id) => !Array.isArray(exported) || !exported.includes(id));
  const causeOf = (id: string): string => `${entry} exports no function for ${id}.`;
  if (lacking.length === skill.tools.length)
    throw badFile(entry, `exports no function for ${lacking.join(', ')}.`);
  return {
    ...skill,
    tools: skill.tools.map((tool) =>
      lacking.includes(tool.id) ? { ...tool, unavailable: causeOf(tool.id) } : tool,
    ),
    warnings: [...skill.warnings, ...lacking.map(causeOf)],
  };
}

/** Runs the code of skills that are not installed: in a throwaway sandbox with no network, secrets or workspace. */
@Injectable()
export class Drafts {
  constructor(
    private readonly config: Config,
    private readonly dependencies: Dependencies,
    private readonly sandboxes: Sandboxes,
  ) {}

  async describe(draft: Draft, host: Host, dependencies?: Uint8Array): Promise<HostReply> {
    const program = programOf(host, standInsFor(draft.skill));
    const request = { op: 'describe', tools: draft.skill.tools.map(({ id }) => id) } as const;
    return this.within(draft, { dependencies, ms: LOAD_MS }, (sandbox) =>
      askHost(sandbox, program, request),
    ).then((reply) => (typeof reply === 'string' ? { error: `It did not load. ${reply}` } : reply));
  }

  async test(draft: Draft, env?: Host['env']): Promise<TestReport> {
    const paths = [...draft.files.keys()];
    const [, argv] = TEST_RUNNERS.find(([pattern]) => paths.some((path) => pattern.test(path))) ?? [];
    if (!argv)
      throw new Problem('invalid_skill', 'The skill has no tests. Add a test_main.py, or a *.test.js.');
    const dependencies = await this.dependencies.install(draft);
    const output = new Output(this.config.sandboxOutputBytes);
    const command = { ...programOf({ argv, env }, standInsFor(draft.skill)), cwd: SKILL_DIR };
    const end = await this.within(draft, { dependencies, output, ms: TESTS_MS }, (sandbox) =>
      sandbox.run(command),
    );
    const text = typeof end === 'string' ? `${output.text}\n[${end}]` : output.text;
    return { passed: end === 0, output: text.slice(-MAX_REPORT_CHARS).toWellFormed() };
  }

  /** Gives the work's result, or in a sentence how the code brought it to an end. */
  private async within<Result>(
    { tenant, files, signal }: Draft,
    { dependencies, output, ms }: { dependencies?: Uint8Array; output?: Output; ms: number },
    work: (sandbox: Sandbox) => Promise<Result>,
  ): Promise<Result | string> {
    return this.sandboxes.use({ tenant, user: null }, { signal, output }, async (sandbox) => {
      await furnish(sandbox, files, dependencies);
      const timer = setTimeout(
        () => void sandbox.destroy(new Error(`It was stopped after ${ms / 1000} s.`)),
        ms,
      );
      return work(sandbox)
        .catch(messageOf)
        .finally(() => clearTimeout(timer));
    });
  }
}
