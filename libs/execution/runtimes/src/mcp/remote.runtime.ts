import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import {
  Runtimes,
  type DiscoveredSkill,
  type CandidateSkill,
  type RunningCall,
  type Runtime,
  type ToolResult,
} from '#execution/calls';
import { digestJson } from '#shared/audit-chain';
import { INPUT_KINDS, Problem, type JsonObject, type RemoteMcpBinding, type Skill } from '#shared/contracts';
import { OAuthDiscovery } from '#security/oauth';
import { Vault } from '#security/vault';
import { requireSource } from '../code/skill-sandboxes.js';
import { AuthenticatedFetch, type OutboundContext } from '../http/authenticated-fetch.js';
import { describeServer, toOutboundContext } from './listing.js';
import { toRequest } from './relay.js';
import { RemoteSession, SessionLostError, SignInRequiredError } from './remote-session.js';

/** How long a handshake with a server that has no sessions is trusted. */
const HANDSHAKE_MS = 30_000;

/** Tools of an MCP server over HTTP. The calls of one user and `session` share an instance; others get a session each. */
@Injectable()
export class RemoteMcpRuntime implements Runtime {
  /** Connections to servers without sessions. They hold no state or socket, so they need no closing. */
  private readonly stateless = new LRUCache<string, RemoteSession>({
    max: 1000,
    ttl: HANDSHAKE_MS,
    ttlAutopurge: true,
  });

  constructor(
    private readonly authenticated: AuthenticatedFetch,
    private readonly vault: Vault,
    private readonly discovery: OAuthDiscovery,
    runtimes: Runtimes,
  ) {
    runtimes.register('mcp', this);
  }

  async run(call: RunningCall): Promise<ToolResult> {
    const binding = call.tool.binding as RemoteMcpBinding;
    const start = (): Promise<RemoteSession> =>
      RemoteSession.open(this.authenticated, binding, call, call.client ?? { answers: [] });
    if (call.overlap === null) return this.relayAlone(call, start);
    const { method, tool, needsTask, ...server } = binding;
    const spec = {
      kind: 'mcp',
      name: requireSource(call).skill.name,
      version: digestJson(server),
      start,
    } as const;
    const send = (): Promise<ToolResult> => call.useInstance(spec, (session) => session.relay(call));
    return send().catch((error: unknown) => {
      if (error instanceof SessionLostError && error.isFirstRequest) return send();
      throw error;
    });
  }

  preview(call: RunningCall): JsonObject {
    return { url: (call.tool.binding as RemoteMcpBinding).url, ...toRequest(call) };
  }

  async discover(candidate: CandidateSkill): Promise<DiscoveredSkill> {
    const outbound = toOutboundContext(candidate, this.vault);
    const binding = candidate.skill.discovery?.binding as RemoteMcpBinding;
    const [secret] = candidate.skill.secrets;
    const isUnset = secret !== undefined && !(await outbound.secret(secret.name));
    try {
      // Some servers list their tools to anyone.
      return {
        skill: await this.list(
          candidate,
          outbound,
          isUnset ? { ...binding, auth: undefined, security: undefined } : binding,
        ),
      };
    } catch (error) {
      if (error instanceof SignInRequiredError && !isUnset)
        return { skill: await this.listWithOAuth(candidate, outbound, error) };
      if (!isUnset || (error as Problem).code === 'egress_refused') throw error;
      const flags = secret.hosts.map((host) => `--host ${host}`).join(' ');
      throw new Problem(
        'secret_missing',
        `Its tools could not be listed without the secret ${secret.name}. Set it with: skillyard secret set ${secret.name} ${flags}`,
      );
    }
  }

  /** For a call that shares no state with others. */
  private async relayAlone(call: RunningCall, start: () => Promise<RemoteSession>): Promise<ToolResult> {
    const { tenant, keyId, user, client } = call;
    const key = JSON.stringify([tenant.id, keyId, user, requireSource(call).digest, client?.answers]);
    const known = this.stateless.get(key);
    const session = known ?? (await start());
    if (session.kind !== 'stateless') return this.closeAfter(session, () => session.relay(call));
    if (!known) this.stateless.set(key, session);
    // The server may have been replaced by one that needs another handshake.
    return session.relay(call).catch((error: unknown) => {
      this.stateless.delete(key);
      throw error;
    });
  }

  /** Fails as `not_connected`, with the link to open, until someone has signed in. */
  private async listWithOAuth(
    candidate: CandidateSkill,
    outbound: OutboundContext,
    refusal: SignInRequiredError,
  ): Promise<Skill> {
    const { tenant, skill } = candidate;
    const given = skill.discovery?.binding as RemoteMcpBinding;
    const found = await this.discovery.discover({
      tenantId: tenant.id,
      url: given.url,
      secret: `${skill.name}.oauth`,
      challenge: refusal.challenge,
      egress: outbound.egress,
    });
    if (!found) throw refusal;
    const binding = { ...given, auth: found.auth };
    const discovery = skill.discovery && { ...skill.discovery, binding };
    return this.list(
      { ...candidate, skill: { ...skill, discovery, secrets: [...skill.secrets, found.secret] } },
      outbound,
      binding,
    );
  }

  private async list(
    candidate: CandidateSkill,
    outbound: OutboundContext,
    binding: RemoteMcpBinding,
  ): Promise<Skill> {
    const session = await RemoteSession.open(this.authenticated, binding, outbound, {
      answers: [...INPUT_KINDS],
    });
    const found = { transport: session.kind };
    return this.closeAfter(session, () =>
      session.as(outbound, (signal) =>
        describeServer(candidate, outbound, session.connection, signal, found),
      ),
    );
  }

  private async closeAfter<Result>(
    session: RemoteSession,
    work: (session: RemoteSession) => Promise<Result>,
  ): Promise<Result> {
    try {
      return await work(session);
    } finally {
      await session.close(new Problem('upstream_failed', 'The session has ended.'));
    }
  }
}
