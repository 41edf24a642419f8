import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import {
  Proposals,
  readFileText,
  withDependency,
  withText,
  type Change,
  type OwnSkill,
} from '#features/authoring';
import type { Runtime, ToolResult } from '#execution/calls';
import { maskForReaders, SkillStore, staleBase } from '#execution/catalog';
import { asArray, type Bundle, type DraftInfo } from '#shared/contracts';
import { RunEngine } from '#features/runs';
import { requireLabel, requireArgument } from '../arguments.js';
import { defineTool, type BuiltinCall } from '../builtin.js';
import {
  assertTenantWide,
  AUTHORING_TOOL_FIELDS,
  toCallAuthor,
  installedResult,
  listResult,
} from './common.js';

const input = z.object({
  action: z.enum(['read', 'propose', 'list', 'apply', 'reject', 'patch', 'install']),
  skill: z.string().optional().describe('One of your own skills.'),
  file: z.string().optional().describe('A file of that skill; or SKILL/FILE, without `skill`.'),
  diff: z.string().optional().describe('For propose and patch: a unified diff.'),
  old_text: z.string().optional().describe('Instead of a diff: text that occurs once in the file.'),
  new_text: z.string().optional().describe('What takes its place.'),
  content: z.string().optional().describe("Instead of a diff: the file's whole new text."),
  change: z.string().max(2000).optional().describe('Why, for the reviewer.'),
  base: z
    .string()
    .optional()
    .describe('The version that you read. The change is refused if the skill has moved on.'),
  proposal_id: z.string().optional().describe('For apply and reject.'),
  package: z
    .string()
    .max(200)
    .optional()
    .describe('For install: a Python or npm package, with or without a version.'),
});
type Args = z.infer<typeof input>;

/** WASP names a file by its path, under the skill's folder. */
function locate(args: Args): Args {
  if (args.skill || !args.file) return args;
  const [skill, ...path] = args.file.replace(/^\/?(data\/skills\/)?/, '').split('/');
  return { ...args, skill, file: path.join('/') || undefined };
}

function formatDraft({ id, name, evidence }: DraftInfo): string {
  const widens = asArray(evidence.widens);
  const next = widens.length > 0 ? `needs an admin's review. ${widens.join(' ')}` : 'can be applied.';
  return `Proposal ${id} for ${name} ${next}`;
}

function listUsedArguments({ action, diff, content }: Args): (keyof typeof input.shape)[] {
  if (action === 'list') return [];
  if (action === 'read') return ['skill', 'file'];
  if (action === 'apply' || action === 'reject') return ['proposal_id'];
  const common = ['skill', 'file', 'change', 'base'] as const;
  if (action === 'install') return [...common, 'package'];
  if (diff) return [...common, 'diff'];
  return content === undefined ? [...common, 'old_text', 'new_text'] : [...common, 'content'];
}

@Injectable()
export class SelfImproveTool implements Runtime {
  static readonly tool = defineTool({
    name: 'self_improve',
    description:
      "Reads and changes the source of your own skills. `propose` queues a change and `apply` installs it once the skill's tests pass; `patch` does both, and `install` adds a dependency. A change that widens secrets, hosts or tier waits for an admin.",
    ...AUTHORING_TOOL_FIELDS,
    input,
    usedArguments: listUsedArguments,
  });

  constructor(
    private readonly engine: RunEngine,
    private readonly proposals: Proposals,
    private readonly store: SkillStore,
  ) {}

  async run(call: BuiltinCall<typeof input>): Promise<ToolResult> {
    if (['list', 'reject'].includes(call.args.action)) return this.act(call);
    return this.proposals.limiter.run(call.tenant.id, () => {
      call.signal.throwIfAborted();
      return this.act(call);
    });
  }

  private async act(call: BuiltinCall<typeof input>): Promise<ToolResult> {
    const { tenant, signal } = call;
    const args = locate(call.args);
    const { action } = args;
    if (action === 'read') return this.read(tenant.id, args);
    if (action === 'list') {
      const proposals = await this.proposals.pending(tenant.id);
      return {
        output: proposals.map(formatDraft).join('\n') || 'No proposal is waiting.',
        data: { proposals },
      };
    }
    const caller = await this.engine.loadPrincipal(call);
    const author = toCallAuthor(call, caller);
    if (action === 'propose') {
      const draft = await this.proposals.propose(author, await this.buildChange(tenant.id, args), signal);
      return { output: formatDraft(draft), data: draft };
    }
    assertTenantWide(caller);
    if (action === 'patch' || action === 'install')
      return installedResult(
        await this.proposals.commit(author, await this.buildChange(tenant.id, args), signal),
      );
    const id = requireArgument('proposal_id', args.proposal_id);
    if (action === 'apply') return installedResult(await this.proposals.apply(author, id, signal));
    await this.proposals.reject(author, id);
    return { output: `Rejected proposal ${id}.`, data: { id } };
  }

  private async read(tenantId: string, { skill, file }: Args): Promise<ToolResult> {
    if (!skill) return listResult(this.store, tenantId);
    const own = await this.proposals.loadOwn(tenantId, requireLabel('skill', skill));
    const { digest, files } = own;
    if (file) {
      const content = readFileText(await maskForReaders(tenantId, own.skill, files), file);
      return { output: content, data: { digest, file, content } };
    }
    const paths = [...files.keys()];
    return { output: `Version ${digest}\n${paths.join('\n')}`, data: { digest, files: paths } };
  }

  private async buildChange(tenantId: string, args: Args): Promise<Change> {
    const base = await this.proposals.loadBase(tenantId, requireLabel('skill', args.skill));
    const { name } = base.skill;
    if (args.base && !base.digest.startsWith(args.base)) throw staleBase(name, args.base);
    return { name, base, files: await this.changeFiles(base, args), reason: args.change };
  }

  private async changeFiles(base: OwnSkill, args: Args): Promise<Bundle> {
    if (args.action === 'install')
      return withDependency(base.skill, base.files, requireArgument('package', args.package));
    if (args.diff) return this.proposals.edit(base, { diff: args.diff, path: args.file });
    const path = requireArgument('file', args.file);
    if (args.content !== undefined) return withText(base.files, path, args.content);
    return this.proposals.edit(base, {
      path,
      oldText: requireArgument('old_text', args.old_text),
      newText: args.new_text === '' ? '' : requireArgument('new_text', args.new_text),
    });
  }
}
