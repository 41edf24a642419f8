import { AsyncLocalStorage } from 'node:async_hooks';
import type { FetchLike, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type { Instance, RunningCall, ToolResult } from '#execution/calls';
import {
  authAlternatives,
  errorMessage,
  Problem,
  type CallClient,
  type RemoteMcpBinding,
} from '#shared/contracts';
import type { OutboundContext, AuthenticatedFetch } from '../http/authenticated-fetch.js';
import { EXCHANGE_OVER, loadSdk, McpConnection, streamOwner } from './connection.js';
import { relay } from './relay.js';
import { prepareReply } from './reply-stream.js';

const INTERNAL_ERROR = -32_603;
const GOODBYE_MS = 2000;
const MAX_ERROR_CHARS = 2000;
/** What a server answers to a first POST if it has only the older transport. */
const NOT_STREAMABLE = [400, 404, 405];

/** What the client that opens a session wants to hear from the server. */
type ClientInterests = Pick<CallClient, 'answers' | 'logLevel'>;

/** For whom requests are being sent. */
interface Sender {
  outbound: OutboundContext;
  signal: AbortSignal;
  /** The SDK rewords or retries a failed request, and the caller needs our refusal as it is. */
  refuse(problem: unknown): void;
  requests: number;
}

const currentSender = new AsyncLocalStorage<Sender>();

/** The parser's message quotes the text's first characters, and a secret that is cut like that cannot be masked. */
const isJsonError = (error: unknown): boolean =>
  error instanceof SyntaxError || (error instanceof Error && isJsonError(error.cause));

/** The SDK would wait for ever when a reply's stream ends early. It drops an error for a request that was answered. */
function failUnansweredRequests(transport: StreamableHTTPClientTransport): void {
  const send = transport.send.bind(transport);
  transport.send = (message, options) => {
    if (!('method' in message && 'id' in message)) return send(message, options);
    const error = {
      code: INTERNAL_ERROR,
      message: 'its reply ended early. The effect may or may not have happened.',
    };
    const onRequestStreamEnd = (): void => transport.onmessage?.({ jsonrpc: '2.0', id: message.id, error });
    return send(message, { ...options, onRequestStreamEnd });
  };
}

/** The server refused a request because it no longer knows the session, so the request did not start. */
export class SessionLostError extends Problem {
  /** `isFirstRequest` is false if an earlier request of the call, such as the start of a task, got through. */
  constructor(readonly isFirstRequest: boolean) {
    super('upstream_failed', 'The MCP server has lost its session.');
  }
}

/** The server answered 401 to a request that had no credentials. */
export class SignInRequiredError extends Problem {
  constructor(readonly challenge: Response) {
    super(
      'upstream_failed',
      'The MCP server answered HTTP 401, so it needs credentials. See "auth" in connector.json.',
    );
  }
}

/** A session with an MCP server over HTTP. Each request is sent with the rights and credentials of its own call. */
export class RemoteSession implements Instance {
  connection!: McpConnection;
  /** How the server turned out to work. */
  kind: RemoteMcpBinding['transport'];
  private readonly closing = new AbortController();
  readonly closed = this.closing.signal;
  private streamable?: StreamableHTTPClientTransport;
  private readonly goodbyes = new Set<Promise<unknown>>();
  private ending?: Promise<void>;

  private constructor(
    private readonly authenticated: AuthenticatedFetch,
    private readonly binding: RemoteMcpBinding,
    /** Sends what belongs to no call under way: a cancellation, the end of the session. */
    private latest: OutboundContext,
    private readonly wanted: ClientInterests,
  ) {}

  static async open(
    authenticated: AuthenticatedFetch,
    binding: RemoteMcpBinding,
    outbound: OutboundContext,
    wanted: ClientInterests,
  ): Promise<RemoteSession> {
    const session = new RemoteSession(authenticated, binding, outbound, wanted);
    try {
      await session.as(outbound, (signal) => session.connect(signal));
      return session;
    } catch (error) {
      await session.close(error);
      throw error;
    }
  }

  relay(call: RunningCall): Promise<ToolResult> {
    return relay(this.connection, call, (exchange, work) =>
      streamOwner.run(exchange, () => this.as(call, work, true)),
    );
  }

  /** Runs requests in one context, and turns whatever fails into a `Problem`. */
  async as<Result>(
    outbound: OutboundContext,
    work: (signal: AbortSignal) => Promise<Result>,
    keepsRpcErrors = false,
  ): Promise<Result> {
    const { ProtocolError, SdkHttpError } = await loadSdk();
    const refusal = Promise.withResolvers<never>();
    const over = new AbortController();
    const signal = AbortSignal.any([over.signal, this.closed, outbound.egress.signal ?? over.signal]);
    this.latest = outbound;
    try {
      const sender = { outbound, signal, refuse: refusal.reject, requests: 0 };
      return await Promise.race([refusal.promise, currentSender.run(sender, work, signal)]);
    } catch (error) {
      // A refused redirect names its host, which the server chose.
      if (error instanceof Problem) error.message = outbound.scrubber.text(error.message);
      if (error instanceof Problem || (keepsRpcErrors && error instanceof ProtocolError)) throw error;
      this.closed.throwIfAborted();
      const isPage = error instanceof SdkHttpError && /<\/?(html|body)/i.test(error.message);
      if (isJsonError(error)) throw new Problem('upstream_failed', "The MCP server's reply is not JSON.");
      const message = `The MCP server failed: ${isPage ? `it answered HTTP ${error.status} with a web page.` : errorMessage(error)}`;
      throw new Problem('upstream_failed', outbound.scrubber.excerpt(message, MAX_ERROR_CHARS));
    } finally {
      over.abort(EXCHANGE_OVER);
    }
  }

  close(cause: unknown): Promise<void> {
    this.closing.abort(cause);
    return (this.ending ??= this.endOnServer());
  }

  private async endOnServer(): Promise<void> {
    await Promise.all(this.goodbyes);
    await this.streamable?.terminateSession().catch(() => undefined);
    await (this.connection as McpConnection | undefined)?.client.close();
  }

  private async connect(signal: AbortSignal): Promise<void> {
    const { SdkHttpError, StreamableHTTPClientTransport } = await loadSdk();
    if (this.binding.transport === 'sse') return this.connectBySse(signal);
    const transport = new StreamableHTTPClientTransport(new URL(this.binding.url), { fetch: this.fetch });
    this.streamable = transport;
    try {
      this.connection = await McpConnection.open({
        transport,
        negotiation: 'auto',
        answers: this.wanted.answers,
        signal,
        onFlood: (problem) => void this.close(problem),
      });
      failUnansweredRequests(transport);
      if (transport.sessionId === undefined) this.kind = 'stateless';
    } catch (error) {
      if (!(error instanceof SdkHttpError) || !NOT_STREAMABLE.includes(error.status)) throw error;
      this.streamable = undefined;
      await this.connectBySse(signal).catch(() => Promise.reject(error));
    }
  }

  private async connectBySse(signal: AbortSignal): Promise<void> {
    const { SSEClientTransport, SseError } = await loadSdk();
    this.kind = 'sse';
    const transport = new SSEClientTransport(new URL(this.binding.url), { fetch: this.fetch });
    // The transport's start ignores the signal.
    const stop = Promise.withResolvers<never>();
    signal.addEventListener('abort', () => stop.reject(signal.reason));
    const opening = McpConnection.open({
      transport,
      negotiation: 'legacy',
      answers: this.wanted.answers,
      signal,
      onFlood: (problem) => void this.close(problem),
    });
    this.connection = await Promise.race([opening, stop.promise]).catch(async (error: unknown) => {
      await transport.close();
      throw error;
    });
    // The session is the stream. The transport would reconnect, to a new session that was never initialized.
    this.connection.client.onerror = (error) => {
      if (error instanceof SseError)
        void this.close(new Problem('upstream_failed', "The MCP server's stream ended."));
    };
  }

  private readonly fetch: FetchLike = async (url, init = {}) => {
    const { isJSONRPCRequest } = await loadSdk();
    const isStream = (init.method ?? 'GET') === 'GET';
    // The stream outside any request is needed only to resume a reply, or for the client's input and log messages.
    const { answers, logLevel } = this.wanted;
    const needsStream =
      this.kind === 'sse' ||
      new Headers(init.headers).has('last-event-id') ||
      ((answers.length > 0 || logLevel !== undefined) && this.streamable?.sessionId !== undefined);
    if (isStream && !needsStream) return new Response(null, { status: 405 });
    const current = currentSender.getStore();
    const sender = current?.signal.aborted ? undefined : current;
    // Only a request's reply may take long. Anything else must still go out after its call has stopped.
    const isRequest = typeof init.body === 'string' && isJSONRPCRequest(JSON.parse(init.body));
    const signal = isStream
      ? this.closed
      : isRequest && sender
        ? sender.signal
        : AbortSignal.timeout(GOODBYE_MS);
    const outbound = sender?.outbound ?? this.latest;
    const { tenant, keyId, user, scrubber, egress } = outbound;
    const rights = {
      tenant,
      keyId,
      user,
      scrubber,
      secret: (name: string) => outbound.secret(name),
      egress: { ...egress, signal },
    };
    const headers = new Headers(this.binding.headers);
    for (const [name, value] of new Headers(init.headers)) headers.set(name, value);
    const sending = this.authenticated.fetch(rights, this.binding, url, { ...init, headers, signal });
    if (sender && isRequest) sender.requests += 1;
    if (!isStream && !isRequest) this.awaitAtClose(sending);
    const refuse = (problem: unknown): void => {
      if (isStream && this.kind !== 'sse') return;
      sender?.refuse(problem);
      if (isStream) void this.close(problem);
    };
    try {
      const response = await sending;
      if (response.status === 401 && authAlternatives(this.binding).flat().length === 0) {
        await response.body?.cancel();
        throw new SignInRequiredError(response);
      }
      if (isRequest) await this.throwIfSessionLost(response, sender);
      return prepareReply(tenant.id, response, signal, refuse, { isLasting: isStream });
    } catch (error) {
      if (error instanceof Problem) refuse(error);
      throw error;
    }
  };

  /** The specification asks for 404, and many servers answer 400. Only 404 is sure to mean that nothing ran. */
  private async throwIfSessionLost(response: Response, sender?: Sender): Promise<void> {
    const hasSession = this.kind === 'sse' || this.streamable?.sessionId !== undefined;
    if (
      !hasSession ||
      !(this.connection as McpConnection | undefined) ||
      ![400, 404].includes(response.status)
    )
      return;
    await response.body?.cancel();
    const message = 'The MCP server answered HTTP 400, as servers do that have lost the session.';
    const problem =
      response.status === 404
        ? new SessionLostError(sender?.requests === 1)
        : new Problem('upstream_failed', message);
    sender?.refuse(problem);
    void this.close(new Problem('upstream_failed', 'The MCP server has lost its session.'));
    throw problem;
  }

  private awaitAtClose(sending: Promise<unknown>): void {
    const goodbye: Promise<unknown> = sending
      .catch(() => undefined)
      .then(() => this.goodbyes.delete(goodbye));
    this.goodbyes.add(goodbye);
  }
}
