import { Injectable } from '@nestjs/common';
import {
  Runtimes,
  type DiscoveredSkill,
  type CandidateSkill,
  type RunningCall,
  type Runtime,
  type ToolResult,
} from '#execution/calls';
import { Config } from '#platform/config';
import { digestJson } from '#shared/audit-chain';
import { Problem, normalizeToolName, type StdioMcpBinding } from '#shared/contracts';
import { Output, Sandboxes, NetworkAccessFactory } from '#execution/sandbox';
import { Vault } from '#security/vault';
import { Dependencies } from '../code/dependencies.js';
import { copySkill } from '../code/layout.js';
import { requireSource, SkillSandboxes, START_MS } from '../code/skill-sandboxes.js';
import type { SandboxCallContext } from '../sandbox/sandbox-call-context.js';
import { SharedUses } from '../sandbox/shared-uses.js';
import { describeServer, toOutboundContext } from './listing.js';
import { readPackageVersions } from './package-versions.js';
import { relay } from './relay.js';
import { StdioServer } from './stdio-server.js';

/** What a server is started with. A placeholder stays the same when its secret's value changes. */
async function digestStart(call: RunningCall): Promise<string> {
  const { owner, digest, skill } = requireSource(call);
  const secrets = await Promise.all(skill.secrets.map(({ name }) => call.secret(name)));
  return digestJson([
    owner,
    digest,
    secrets.map((secret) => (secret?.expose ? secret.value : Boolean(secret))),
  ]);
}

/** Tools of an MCP server that is a command. It is one instance for each connector and user. */
@Injectable()
export class StdioMcpRuntime implements Runtime {
  constructor(
    private readonly config: Config,
    private readonly dependencies: Dependencies,
    private readonly skillSandboxes: SkillSandboxes,
    private readonly sandboxes: Sandboxes,
    private readonly sharedUses: SharedUses,
    private readonly networkFactory: NetworkAccessFactory,
    private readonly vault: Vault,
    runtimes: Runtimes,
  ) {
    runtimes.register('mcp-stdio', this);
  }

  unavailable(): string | undefined {
    return this.sandboxes.unavailable();
  }

  async run(call: RunningCall): Promise<ToolResult> {
    const { tenant, user } = call;
    const source = requireSource(call);
    const { name } = source.skill;
    const binding = call.tool.binding as StdioMcpBinding;
    const privateWorkspace = binding.workspace === 'private' ? normalizeToolName(name) : undefined;
    const start = async (): Promise<StdioServer> => {
      const sandbox = await this.sandboxes.startInstance({
        tenant,
        user,
        privateWorkspace,
        workspace: 'mounted',
        setUp: (fresh) => this.skillSandboxes.copy(call.tenant.id, fresh, source),
      });
      return new StdioServer(sandbox, tenant.id, binding);
    };
    call.restartClock(START_MS);
    return call.useInstance({ kind: 'mcp', name, version: await digestStart(call), start }, (server) => {
      const lent = {
        sandbox: server.sandbox,
        privateWorkspace,
        startLog: (first: RunningCall) => server.startLog(first),
      };
      return this.sharedUses.run(call, lent, (sandboxed) => this.send(call, server, sandboxed));
    });
  }

  private async send(
    call: RunningCall,
    server: StdioServer,
    sandboxed: SandboxCallContext,
  ): Promise<ToolResult> {
    const secrets = await sandboxed.secrets(requireSource(call).skill.secrets);
    const connection = await server.connect(secrets, call.signal);
    call.signal.throwIfAborted();
    call.restartClock();
    try {
      return await relay(connection, call);
    } catch (error) {
      if (!call.signal.aborted) throw server.explain(error);
      // The ping also keeps the server running until it has read the cancellation.
      if (connection.isIdle && !(await connection.isResponsive()))
        await server.sandbox.destroy(new Problem('upstream_failed', 'The MCP server stopped answering.'));
      throw call.signal.reason;
    }
  }

  /**
   * Unlike other code at install, a server gets the web and its placeholders, since its tools may depend on
   * the account.
   */
  async discover(candidate: CandidateSkill): Promise<DiscoveredSkill> {
    const binding = candidate.skill.discovery?.binding as StdioMcpBinding;
    const dependencies = await this.dependencies.install(candidate);
    const outbound = toOutboundContext(candidate, this.vault);
    const { egress, scrubber } = outbound;
    const use = {
      signal: egress.signal ?? candidate.signal,
      network: this.networkFactory.open(egress),
      output: new Output(this.config.sandboxOutputBytes),
    };
    try {
      return await this.sandboxes.use({ tenant: candidate.tenant, user: null }, use, async (sandbox) => {
        await copySkill(candidate.tenant.id, sandbox, candidate.files, dependencies);
        const packageVersions = await readPackageVersions(sandbox, candidate.files);
        const secrets: Record<string, string> = {};
        for (const { name } of candidate.skill.secrets) {
          const secret = await outbound.secret(name);
          // Many servers will not start without the variable, though listing never uses it.
          secrets[name] = secret ? use.network.secrets.add(sandbox, secret) : 'unset';
        }
        const server = new StdioServer(sandbox, candidate.tenant.id, binding);
        const connection = await server.connect(secrets, use.signal);
        const skill = await describeServer(candidate, outbound, connection, use.signal).catch(
          (error: unknown) => {
            throw server.explain(error);
          },
        );
        return { skill: { ...skill, packageVersions }, dependencies };
      });
    } catch (error) {
      if (error instanceof Problem && error.code === 'sandbox_unavailable') throw error;
      if (!(error instanceof Problem) && !use.signal.aborted) throw error;
      const cause =
        error instanceof Problem && !use.signal.aborted ? error.message : 'It did not answer in time.';
      const refused = [...use.network.blocked].map(([address, { message }]) =>
        use.network.tcp.isUngranted(address)
          ? `If it needs TCP to ${address}, list that under tcp in connector.json.`
          : message,
      );
      throw new Problem(
        use.network.hasMetOutage ? 'upstream_failed' : 'invalid_skill',
        `${binding.command} did not list its tools. ${scrubber
          .text([cause, ...refused, use.output.text].join('\n'))
          .trim()
          .slice(0, 2000)}`,
      );
    }
  }
}
