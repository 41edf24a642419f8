import { Injectable } from '@nestjs/common';
import {
  Runtimes,
  type Description,
  type Draft,
  type RunningCall,
  type Runtime,
  type ToolResult,
} from '#execution/calls';
import { findMismatches } from '#execution/catalog';
import type { JsonObject, PythonBinding, Skill, TestReport } from '#shared/contracts';
import { completeFeralPlugin, completeWaspSkill, withoutFeralHost } from '#shared/formats';
import { Dependencies } from '../code/dependencies.js';
import { assertLoaded, Drafts } from '../code/drafts.js';
import type { Host } from '../code/host-protocol.js';
import { HOSTS_DIR, SKILL_ENVIRONMENT } from '../code/layout.js';
import { SkillSandboxes, sourceOf } from '../code/skill-sandboxes.js';

const MAX_MISMATCHES = 5;

function hostOf({ name }: Skill, { framework, entries }: PythonBinding): Host {
  return {
    argv: ['python3', '-P', '-m', 'skill_host', framework, ...entries],
    env: (secrets) => ({
      PYTHONPATH: `${SKILL_ENVIRONMENT.PYTHONPATH}:${HOSTS_DIR}/python/${framework}_api`,
      ...(framework === 'feral' && Object.hasOwn(secrets, name) && { [`FERAL_KEY_${name}`]: secrets[name] }),
    }),
  };
}

/** An output schema describes and does not bind, so a mismatch is only pointed out. */
async function warnOfMismatch(tenantId: string, result: ToolResult, schema: JsonObject): Promise<ToolResult> {
  const causes = (await findMismatches(tenantId, schema, result.data))
    .slice(0, MAX_MISMATCHES)
    .map(({ path, message }) => `${path} ${message}`.trim());
  if (causes.length === 0) return result;
  return {
    ...result,
    output: `${result.output}\n[Warning: this does not match output_schema: ${causes.join('; ')}.]`,
  };
}

/** Runs FERAL, WASP and Fliiq skills. */
@Injectable()
export class PythonRuntime implements Runtime {
  constructor(
    private readonly dependencies: Dependencies,
    private readonly drafts: Drafts,
    private readonly sandboxes: SkillSandboxes,
    runtimes: Runtimes,
  ) {
    runtimes.register('python', this);
  }

  unavailable(): string | undefined {
    return this.sandboxes.unavailable();
  }

  async run(call: RunningCall): Promise<ToolResult> {
    const { binding, outputSchema } = call.tool;
    const result = await this.sandboxes.call(call, hostOf(sourceOf(call).skill, binding as PythonBinding));
    return outputSchema && !result.error && !result.dataJson
      ? warnOfMismatch(call.tenant.id, result, outputSchema)
      : result;
  }

  async describe(draft: Draft): Promise<Description> {
    const { skill, files } = draft;
    const binding = skill.discovery?.binding as PythonBinding;
    const dependencies = await this.dependencies.install(draft);
    const reply = await this.drafts.describe(draft, hostOf(skill, binding), dependencies);
    const reduced = withoutFeralHost(skill, files, reply.fault?.missingModule ?? '');
    if (reduced) return { skill: reduced };
    assertLoaded(reply, binding.entries[0] ?? '');
    // A manifest or a fliiq.yaml has said all there is to say.
    if (skill.tools.length > 0) return { skill, dependencies };
    if (binding.framework === 'wasp')
      return { skill: completeWaspSkill(skill, files, reply.data), dependencies };
    return { skill: completeFeralPlugin(skill, files, reply.data), dependencies };
  }

  test(draft: Draft): Promise<TestReport> {
    return this.drafts.test(draft, hostOf(draft.skill, draft.skill.discovery?.binding as PythonBinding).env);
  }
}
