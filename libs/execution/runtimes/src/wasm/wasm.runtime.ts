import { Injectable } from '@nestjs/common';
import {
  Runtimes,
  type DiscoveredSkill,
  type CandidateSkill,
  type RunningCall,
  type Runtime,
  type ToolResult,
} from '#execution/calls';
import type { WasmBinding } from '#shared/contracts';
import { assertLoaded, CodeInspector, markMissingExports } from '../code/code-inspector.js';
import type { Host } from '../code/host-protocol.js';
import { HOST_PROGRAMS_DIR } from '../code/layout.js';
import { SkillSandboxes } from '../code/skill-sandboxes.js';

const NODE_FLAGS = [
  '--no-warnings',
  // 64 MiB.
  '--wasm-max-mem-pages=1024',
  // Shows how much memory a module asks its host for.
  '--experimental-wasm-type-reflection',
];

const wasmHost = ({ entry }: WasmBinding): Host => ({
  argv: ['node', ...NODE_FLAGS, `${HOST_PROGRAMS_DIR}/node/wasm.js`, entry],
});

/** Runs FERAL's WebAssembly skills. Their store is in the caller's workspace. */
@Injectable()
export class WasmRuntime implements Runtime {
  constructor(
    private readonly inspector: CodeInspector,
    private readonly sandboxes: SkillSandboxes,
    runtimes: Runtimes,
  ) {
    runtimes.register('wasm', this);
  }

  unavailable(): string | undefined {
    return this.sandboxes.unavailable();
  }

  run(call: RunningCall): Promise<ToolResult> {
    return this.sandboxes.call(call, wasmHost(call.tool.binding as WasmBinding));
  }

  async discover(candidate: CandidateSkill): Promise<DiscoveredSkill> {
    const binding = candidate.skill.discovery?.binding as WasmBinding;
    const reply = await this.inspector.discover(candidate, wasmHost(binding));
    assertLoaded(reply, binding.entry);
    return { skill: markMissingExports(candidate.skill, reply.data, binding.entry) };
  }
}
