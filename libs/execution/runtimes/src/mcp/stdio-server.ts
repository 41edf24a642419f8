import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import type { Instance, RunningCall } from '#execution/calls';
import {
  errorMessage,
  createReferenceFiller,
  INPUT_KINDS,
  KIB,
  mapValues,
  Problem,
  type OutputChunk,
  type StdioMcpBinding,
} from '#shared/contracts';
import { WORKSPACE, type Sandbox } from '#execution/sandbox';
import type { TextScrubber } from '#security/vault';
import { hostProgram } from '../code/host-protocol.js';
import { SKILL_DIR } from '../code/layout.js';
import { prepareMessage } from '../incoming-json/prepare-message.js';
import { loadSdk, McpConnection } from './connection.js';

const MAX_LOG_CHARS = 16 * KIB;

const BARE_HANDSHAKE = {
  protocolVersion: '2025-11-25',
  capabilities: {},
  serverInfo: { name: '', version: '' },
};

/** An MCP server's process, in a sandbox that ends with it. */
export class StdioServer implements Instance {
  log = '';
  private connecting?: Promise<McpConnection>;
  private transport?: Transport;
  private logStreams?: Record<OutputChunk['stream'], TextScrubber>;
  /** The callers that wait for the start. */
  private waiting = 0;
  private handshakeId?: string | number;

  constructor(
    readonly sandbox: Sandbox,
    private readonly tenantId: string,
    private readonly binding: StdioMcpBinding,
  ) {
    sandbox.closed.addEventListener('abort', () => this.transport?.onclose?.());
  }

  get closed(): AbortSignal {
    return this.sandbox.closed;
  }

  async close(cause: Error): Promise<void> {
    await this.sandbox.close(cause);
    for (const stream of Object.values(this.logStreams ?? {})) this.appendToLog(stream.end());
  }

  /** A server has the same secrets for as long as it lives, so the first call's scrubber will do. */
  startLog({ scrubber }: RunningCall): (chunk: OutputChunk) => void {
    const streams = (this.logStreams ??= { stdout: scrubber.textStream(), stderr: scrubber.textStream() });
    return ({ stream, text }) => this.appendToLog(streams[stream].write(text));
  }

  /** Starts the process the first time. A start that fails, or that nobody waits for any more, ends the sandbox. */
  async connect(secrets: Record<string, string>, signal: AbortSignal): Promise<McpConnection> {
    signal.throwIfAborted();
    this.connecting ??= this.start(secrets).catch(async (error: unknown) => {
      const cause = this.explain(error);
      await this.sandbox.destroy(cause);
      throw cause;
    });
    const stopped = Promise.withResolvers<never>();
    const stop = (): void => stopped.reject(signal.reason);
    signal.addEventListener('abort', stop);
    this.waiting += 1;
    try {
      return await Promise.race([this.connecting, stopped.promise]);
    } catch (error) {
      if (this.waiting === 1)
        await this.sandbox.destroy(new Problem('upstream_failed', 'The MCP server did not start in time.'));
      throw error;
    } finally {
      this.waiting -= 1;
      signal.removeEventListener('abort', stop);
    }
  }

  /** The SDK says only that the connection closed. */
  explain(error: unknown): unknown {
    if (this.closed.aborted) return this.closed.reason;
    return error instanceof Problem
      ? error
      : new Problem('upstream_failed', `The MCP server failed: ${errorMessage(error)}`);
  }

  private appendToLog(text: string): void {
    this.log = (this.log + text).slice(-MAX_LOG_CHARS);
  }

  private async start(secrets: Record<string, string>): Promise<McpConnection> {
    const { ProtocolError } = await loadSdk();
    const { command, args, env, workspace } = this.binding;
    const fillReferences = createReferenceFiller();
    const fill = (text: string): string => fillReferences(text, secrets);
    const filled = mapValues(env, fill);
    const variables = {
      ...(workspace === 'private' && { HOME: WORKSPACE }),
      ...filled,
      ...secrets,
      // A secret replaces a fixed value of its name, but not one that is made from secrets.
      ...Object.fromEntries(Object.entries(filled).filter(([name, value]) => value !== env[name])),
    };
    const program = { ...hostProgram({ argv: [command, ...args.map(fill)] }, variables), cwd: SKILL_DIR };
    await this.sandbox.startServer(program, (text) => this.receive(text));
    const open = (negotiation: 'legacy' | 'modern'): Promise<McpConnection> =>
      McpConnection.open({
        transport: this.newTransport(),
        negotiation,
        answers: INPUT_KINDS,
        signal: this.closed,
        onFlood: (problem) => this.sandbox.abortUse(problem),
      });
    // The handshake comes first, since some servers exit at any other first request.
    return open('legacy').catch((error: unknown) => {
      if (error instanceof ProtocolError) return open('modern');
      throw error;
    });
  }

  private newTransport(): Transport {
    const transport: Transport = {
      start: () => Promise.try(() => this.closed.throwIfAborted()),
      send: (message) => {
        if ('id' in message && 'method' in message)
          this.handshakeId = message.method === 'initialize' ? message.id : undefined;
        return this.sandbox.sendLine(JSON.stringify(message));
      },
      close: () => Promise.try(() => transport.onclose?.()),
    };
    return (this.transport = transport);
  }

  /** Servers written by hand leave out members that the SDK insists on. */
  private fillIn(message: JSONRPCMessage): JSONRPCMessage {
    if (!('result' in message)) return message;
    const handshake = message.id === this.handshakeId ? BARE_HANDSHAKE : {};
    return {
      ...message,
      result: { resultType: 'complete', ttlMs: 0, cacheScope: 'private', ...handshake, ...message.result },
    };
  }

  private async receive(line: string): Promise<void> {
    let message: JSONRPCMessage | undefined;
    try {
      message = JSON.parse(await prepareMessage(this.tenantId, line)) as JSONRPCMessage;
    } catch (error) {
      // Which call the message answered is unknown, and that call must not wait for ever.
      if (error instanceof Problem) return this.sandbox.destroy(error);
    }
    const isLogLine =
      !message?.jsonrpc || ('method' in message && message.method === 'notifications/message');
    if (isLogLine) this.sandbox.print('stderr', Buffer.from(line));
    if (message?.jsonrpc) this.transport?.onmessage?.(this.fillIn(message));
  }
}
