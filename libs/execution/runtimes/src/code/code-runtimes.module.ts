import { Module } from '@nestjs/common';
import { CallsModule } from '#execution/calls';
import { CatalogModule } from '#execution/catalog';
import { VaultModule } from '#security/vault';
import { ToolChannelModule } from '../children/tool-channel.js';
import { InstructionsRuntime } from '../instructions/instructions.runtime.js';
import { ScriptRuntime } from '../instructions/script.runtime.js';
import { JavaScriptRuntime } from '../javascript/javascript.runtime.js';
import { SkillToolCalls } from '../javascript/skill-tool-calls.js';
import { StdioMcpRuntime } from '../mcp/stdio.runtime.js';
import { PythonRuntime } from '../python/python.runtime.js';
import { CallSandboxesModule } from '../sandbox/sandbox-call-runner.js';
import { WasmRuntime } from '../wasm/wasm.runtime.js';
import { Dependencies } from './dependencies.js';
import { CodeInspector } from './code-inspector.js';
import { SkillSandboxes } from './skill-sandboxes.js';

/** The runtimes of skills that bring their own files. */
@Module({
  imports: [CallSandboxesModule, CallsModule, CatalogModule, ToolChannelModule, VaultModule],
  providers: [
    Dependencies,
    CodeInspector,
    InstructionsRuntime,
    JavaScriptRuntime,
    PythonRuntime,
    ScriptRuntime,
    SkillSandboxes,
    SkillToolCalls,
    StdioMcpRuntime,
    WasmRuntime,
  ],
})
export class CodeRuntimesModule {}
