import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Proposals, readFileText, withText, type Change, type OwnSkill } from '#features/authoring';
import type { Runtime, ToolResult } from '#execution/calls';
import { SkillChanges, SkillStore } from '#execution/catalog';
import { notFound, asObject, Problem, type Bundle } from '#shared/contracts';
import { findFile, toSkillName, type File } from '#shared/formats';
import { RunEngine } from '#features/runs';
import { runInThread, type JobFor } from '#platform/process';
import { noteUnusedArguments, requireLabel, requireArgument } from '../arguments.js';
import { defineTool, type BuiltinCall } from '../builtin.js';
import {
  assertTenantWide,
  AUTHORING_TOOL_FIELDS,
  toCallAuthor,
  installedResult,
  listResult,
} from './common.js';
import { writeSkillPage } from './skill-page.js';
import { extractSkillBody, skillSource } from './wasp-source.js';

/** A stored skill's description and frontmatter can be made costly to write as YAML. */
const WRITE_PAGE: JobFor<typeof writeSkillPage> = {
  module: 'dist/libs/features/builtins/src/authoring/skill-page.js',
  name: 'writeSkillPage',
  timeoutMs: 30_000,
};

const input = z.object({
  action: z.enum(['create', 'list', 'edit', 'toggle', 'enable', 'disable', 'delete']),
  name: z.string().optional().describe("The skill's name."),
  description: z.string().max(2000).optional(),
  params: z
    .string()
    .max(2000)
    .optional()
    .describe(
      'Comma-separated. Each becomes an optional text argument in `kwargs`. A whole class gives its own, and its description, in definition().',
    ),
  code: z
    .string()
    .optional()
    .describe(
      'Python: a whole SkillBase class, or the body of `execute(self, **kwargs)`, which returns SkillResult(output=...).',
    ),
  instructions: z.string().optional().describe('Instead of code: makes a skill that is only a text to read.'),
});
type Args = z.infer<typeof input>;

const parseParamList = (list: string): string[] => [
  ...new Set(list.split(',').flatMap((param) => param.trim() || [])),
];

function planCreation(name: string, { description = name, params = '', code, instructions }: Args): Change {
  const outline = { name, description, params: parseParamList(params) };
  let files: Bundle = new Map();
  if (instructions) files = withText(files, 'SKILL.md', writeSkillPage({ outline, instructions }));
  if (code || !instructions)
    files = withText(files, 'skill.py', skillSource(outline, requireArgument('code', code)));
  return { name, files };
}

/** Omitted fields are unchanged. */
async function planEdit(base: OwnSkill, args: Args): Promise<Change> {
  const { name, format, tools } = base.skill;
  const params =
    args.params === undefined
      ? Object.keys(asObject(tools[0]?.inputSchema.properties))
      : parseParamList(args.params);
  const outline = { name, description: args.description ?? base.skill.description, params };
  const page = findFile(base.files, 'SKILL.md');
  const writePage = (replaced?: File): Promise<string> =>
    runInThread(WRITE_PAGE, base.owner, { outline, instructions: args.instructions, base: replaced });
  let files: Bundle = base.files;
  if (format === 'wasp' && files.has('skill.py')) {
    const code = args.code ?? extractSkillBody(readFileText(files, 'skill.py'));
    if (code) files = withText(files, 'skill.py', skillSource(outline, code));
    else if (args.description ?? args.params)
      throw new Problem('invalid_arguments', `code: is required, since ${name} is a whole class.`);
    if (args.instructions) files = withText(files, page?.path ?? 'SKILL.md', await writePage());
  } else if (page && files.size === 1 && !args.code) {
    files = withText(files, page.path, await writePage(page));
  } else
    throw new Problem(
      'invalid_arguments',
      `${name} is a ${format} skill. Change its files with self_improve.`,
    );
  return { name, base, files };
}

/** What create and edit use depends on the resulting `files`: a whole class has its own description and parameters. */
function listUsedArguments({ action, instructions }: Args, files?: Bundle): (keyof Args)[] {
  if (action !== 'create' && action !== 'edit') return action === 'list' ? [] : ['name'];
  const common = ['name', 'code', 'instructions'] as const;
  if (!files) return [...common, 'description', 'params'];
  if (!files.has('skill.py')) return [...common, 'description'];
  if (extractSkillBody(readFileText(files, 'skill.py'))) return [...common, 'description', 'params'];
  return instructions ? [...common, 'description'] : [...common];
}

@Injectable()
export class SkillManagerTool implements Runtime {
  static readonly tool = defineTool({
    name: 'skill_manager',
    description:
      'Creates, lists, edits, toggles and deletes your own skills. A new skill can be called at once, unless it needs a secret: then an admin reviews it first.',
    ...AUTHORING_TOOL_FIELDS,
    input,
    usedArguments: listUsedArguments,
  });

  constructor(
    private readonly engine: RunEngine,
    private readonly proposals: Proposals,
    private readonly store: SkillStore,
    private readonly changes: SkillChanges,
  ) {}

  async run(call: BuiltinCall<typeof input>): Promise<ToolResult> {
    const { action } = call.args;
    if (action !== 'create' && action !== 'edit') return this.act(call);
    return this.proposals.limiter.run(call.tenant.id, () => {
      call.signal.throwIfAborted();
      return this.act(call);
    });
  }

  private async act(call: BuiltinCall<typeof input>): Promise<ToolResult> {
    const { tenant, args, signal } = call;
    const { action } = args;
    if (action === 'list') return listResult(this.store, tenant.id);
    const caller = await this.engine.loadPrincipal(call);
    assertTenantWide(caller);
    const author = toCallAuthor(call, caller);
    const name = requireArgument('name', toSkillName(requireLabel('name', args.name)));
    if (action === 'create' || action === 'edit') {
      const change =
        action === 'create'
          ? planCreation(name, args)
          : await planEdit(await this.proposals.loadBase(tenant.id, name), args);
      const note = noteUnusedArguments(input, args, listUsedArguments(args, change.files));
      return { ...installedResult(await this.proposals.commit(author, change, signal)), note };
    }
    if (action === 'delete') {
      await this.changes.remove(author, name);
      return { output: `Deleted ${name}.`, data: { name } };
    }
    const current = await this.store.current(tenant.id, name);
    if (!current) throw notFound('skill of your own');
    const enabled = action === 'toggle' ? !current.enabled : action === 'enable';
    await this.changes.update(author, name, { enabled });
    return { output: `${name} is ${enabled ? 'enabled' : 'disabled'}.`, data: { name, enabled } };
  }
}
