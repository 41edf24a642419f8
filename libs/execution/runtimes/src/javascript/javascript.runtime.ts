import { Injectable } from '@nestjs/common';
import {
  Runtimes,
  type DiscoveredSkill,
  type CandidateSkill,
  type RunningCall,
  type Runtime,
  type ToolResult,
} from '#execution/calls';
import type { JavaScriptBinding, TestReport } from '#shared/contracts';
import { Dependencies } from '../code/dependencies.js';
import { assertLoaded, CodeInspector, markMissingExports } from '../code/code-inspector.js';
import type { Host } from '../code/host-protocol.js';
import { HOST_PROGRAMS_DIR } from '../code/layout.js';
import { SkillSandboxes } from '../code/skill-sandboxes.js';
import { SkillToolCalls } from './skill-tool-calls.js';

/** OwliaBot's skills are ES modules without saying so, which Node works out and then warns of. */
const nodeHost = ({ entry }: JavaScriptBinding): Host => ({
  argv: [
    'node',
    '--disable-warning=MODULE_TYPELESS_PACKAGE_JSON',
    `${HOST_PROGRAMS_DIR}/node/owliabot.js`,
    entry,
  ],
});

/** Runs OwliaBot skills. */
@Injectable()
export class JavaScriptRuntime implements Runtime {
  constructor(
    private readonly dependencies: Dependencies,
    private readonly inspector: CodeInspector,
    private readonly sandboxes: SkillSandboxes,
    private readonly toolCalls: SkillToolCalls,
    runtimes: Runtimes,
  ) {
    runtimes.register('javascript', this);
  }

  unavailable(): string | undefined {
    return this.sandboxes.unavailable();
  }

  run(call: RunningCall): Promise<ToolResult> {
    return this.sandboxes.call(call, {
      ...nodeHost(call.tool.binding as JavaScriptBinding),
      serveCalls: (first, ask) => this.toolCalls.serve(call, first, ask),
    });
  }

  async discover(candidate: CandidateSkill): Promise<DiscoveredSkill> {
    const binding = candidate.skill.discovery?.binding as JavaScriptBinding;
    const dependencies = await this.dependencies.install(candidate);
    const reply = await this.inspector.discover(candidate, nodeHost(binding), dependencies);
    assertLoaded(reply, binding.entry);
    return { skill: markMissingExports(candidate.skill, reply.data, binding.entry), dependencies };
  }

  test(candidate: CandidateSkill): Promise<TestReport> {
    return this.inspector.test(candidate);
  }
}
