import { Injectable } from '@nestjs/common';
import {
  Runtimes,
  type DiscoveredSkill,
  type CandidateSkill,
  type RunningCall,
  type Runtime,
  type ToolResult,
} from '#execution/calls';
import { completeDiscovery, findMismatches } from '#execution/catalog';
import type { JsonObject, PythonBinding, Skill, TestReport } from '#shared/contracts';
import { Dependencies } from '../code/dependencies.js';
import { assertLoaded, CodeInspector } from '../code/code-inspector.js';
import type { Host } from '../code/host-protocol.js';
import { HOST_PROGRAMS_DIR, SKILL_ENVIRONMENT } from '../code/layout.js';
import { SkillSandboxes, requireSource } from '../code/skill-sandboxes.js';

const MAX_MISMATCHES = 5;

function pythonHost({ name }: Skill, { framework, entries }: PythonBinding): Host {
  return {
    argv: ['python3', '-P', '-m', 'skill_host', framework, ...entries],
    env: (secrets) => ({
      PYTHONPATH: `${SKILL_ENVIRONMENT.PYTHONPATH}:${HOST_PROGRAMS_DIR}/python/${framework}_api`,
      ...(framework === 'feral' && Object.hasOwn(secrets, name) && { [`FERAL_KEY_${name}`]: secrets[name] }),
    }),
  };
}

/** An output schema describes and does not bind, so a mismatch is only pointed out. */
async function warnOnMismatch(tenantId: string, result: ToolResult, schema: JsonObject): Promise<ToolResult> {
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
    private readonly inspector: CodeInspector,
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
    const result = await this.sandboxes.call(
      call,
      pythonHost(requireSource(call).skill, binding as PythonBinding),
    );
    return outputSchema && !result.error && !result.dataJson
      ? warnOnMismatch(call.tenant.id, result, outputSchema)
      : result;
  }

  async discover(candidate: CandidateSkill): Promise<DiscoveredSkill> {
    const { tenant, skill } = candidate;
    const binding = skill.discovery?.binding as PythonBinding;
    const dependencies = await this.dependencies.install(candidate);
    const reply = await this.inspector.discover(candidate, pythonHost(skill, binding), dependencies);
    const missing = reply.fault?.missingModule;
    const reduced = missing && (await completeDiscovery(tenant.id, 'withoutFeralHost', candidate, missing));
    if (reduced) return { skill: reduced };
    assertLoaded(reply, binding.entries[0] ?? '');
    // A manifest or a fliiq.yaml has already declared the tools.
    if (skill.tools.length > 0) return { skill, dependencies };
    const step = binding.framework === 'wasp' ? 'completeWaspSkill' : 'completeFeralPlugin';
    return { skill: await completeDiscovery(tenant.id, step, candidate, reply.data), dependencies };
  }

  test(candidate: CandidateSkill): Promise<TestReport> {
    return this.inspector.test(
      candidate,
      pythonHost(candidate.skill, candidate.skill.discovery?.binding as PythonBinding).env,
    );
  }
}
