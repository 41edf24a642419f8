import { Injectable } from '@nestjs/common';
import {
  Runtimes,
  type Description,
  type Draft,
  type RunningCall,
  type Runtime,
  type ToolResult,
} from '#execution/calls';
import type { JavaScriptBinding, TestReport } from '#shared/contracts';
import { Dependencies } from '../code/dependencies.js';
import { assertLoaded, Drafts, withExported } from '../code/drafts.js';
import type { Host } from '../code/host-protocol.js';
import { HOSTS_DIR } from '../code/layout.js';
import { SkillSandboxes } from '../code/skill-sandboxes.js';

/** OwliaBot's skills are ES modules without saying so, which Node works out and then warns of. */
const hostOf = ({ entry }: JavaScriptBinding): Host => ({
  argv: ['node', '--disable-warning=MODULE_TYPELESS_PACKAGE_JSON', `${HOSTS_DIR}/node/owliabot.js`, entry],
});

/** Runs OwliaBot skills. */
@Injectable()
export class JavaScriptRuntime implements Runtime {
  constructor(
    private readonly dependencies: Dependencies,
    private readonly drafts: Drafts,
    private readonly sandboxes: SkillSandboxes,
    runtimes: Runtimes,
  ) {
    runtimes.register('javascript', this);
  }

  unavailable(): string | undefined {
    return this.sandboxes.unavailable();
  }

  run(call: RunningCall): Promise<ToolResult> {
    return this.sandboxes.call(call, hostOf(call.tool.binding as JavaScriptBinding));
  }

  async describe(draft: Draft): Promise<Description> {
    const binding = draft.skill.discovery?.binding as JavaScriptBinding;
    const dependencies = await this.dependencies.install(draft);
    const reply = await this.drafts.describe(draft, hostOf(binding), dependencies);
    assertLoaded(reply, binding.entry);
    return { skill: withExported(draft.skill, reply.data, binding.entry), dependencies };
  }

  test(draft: Draft): Promise<TestReport> {
    return this.drafts.test(draft);
  }
}
