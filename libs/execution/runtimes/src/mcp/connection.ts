import { AsyncLocalStorage } from 'node:async_hooks';
import type {
  Client,
  JSONRPCMessage,
  JSONRPCRequest,
  PriorDiscovery,
  RequestOptions,
  ServerCapabilities,
  Transport,
} from '@modelcontextprotocol/client';
import { z } from 'zod';
import type { RunningCall } from '#execution/calls';
import { VERSION } from '#platform/config';
import {
  asObject,
  inputRequestSchema,
  withBoundedErrors,
  Problem,
  toCapabilities,
  type InputKind,
  type JsonObject,
} from '#shared/contracts';
import { trimHandshake } from './handshake.js';
import { toParamHeaders } from './param-headers.js';
import { UnaskedMessages } from './unasked-messages.js';

/** The SDK's timers are off: a call's own signal ends a request. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
const MAX_OPEN_INPUTS = 20;
/** How long after a server next runs its work for a stopped call may still ask for input. */
const LINGER_MS = 60_000;
const PING_MS = 2000;
const TASKS_EXTENSION = 'io.modelcontextprotocol/tasks';
const RELATED_TASK = 'io.modelcontextprotocol/related-task';
const CAPABILITIES = 'io.modelcontextprotocol/clientCapabilities';
const LOG_LEVEL = 'io.modelcontextprotocol/logLevel';
const METHOD_NOT_FOUND = -32_601;
const INVALID_REQUEST = -32_600;

const KNOWN_MODERN: PriorDiscovery = {
  kind: 'modern',
  discover: { supportedVersions: ['2026-07-28'], capabilities: {} },
};

const anyResult = z.looseObject({});

/** Shared, since each new error takes a stack trace. */
export const EXCHANGE_OVER = new DOMException('The call has its result.', 'AbortError');

let sdk: Promise<typeof import('@modelcontextprotocol/client')> | undefined;

export const loadSdk = (): NonNullable<typeof sdk> => (sdk ??= import('@modelcontextprotocol/client'));

/** One call while it is with the server. */
export interface Exchange {
  call: RunningCall;
  /** Aborts when the call is stopped or has its result. */
  signal: AbortSignal;
  taskId?: string;
  openInputs: number;
  /** Why a request of the server's was refused, which the server's own error may not say. */
  inputRefusal?: Problem;
}

/** The exchange whose HTTP reply is being read. A request on that stream belongs to that exchange. */
export const streamOwner = new AsyncLocalStorage<Exchange | undefined>();

interface ConnectionOptions {
  transport: Transport;
  /** The 2025 handshake, the 2026 revision, or whichever the server turns out to speak. */
  negotiation: 'legacy' | 'modern' | 'auto';
  /** What a 2025 server is told that it may ask for. Since 2026 each request says so. */
  answers: readonly InputKind[];
  signal: AbortSignal;
  /** Must stop the server's calls, whose answers are dropped from then on. */
  onFlood: (problem: Problem) => void;
}

const toClientKey = ({ keyId, client }: RunningCall): string => keyId + (client?.connection ?? '');

/** The SDK gets what `guard` gives for each message. It sets its handler while it connects, so the setter is replaced. */
function guardMessages(
  transport: Transport,
  guard: (message: JSONRPCMessage) => JSONRPCMessage | undefined,
): void {
  let guarded: Transport['onmessage'];
  Object.defineProperty(transport, 'onmessage', {
    get: () => guarded,
    set: (handle: Transport['onmessage']) => {
      guarded =
        handle &&
        ((message, extra) => {
          const admitted = guard(message);
          if (admitted) handle(admitted, extra);
        });
    },
  });
}

/** A session with an MCP server, over any transport. */
export class McpConnection {
  private readonly exchanges = new Set<Exchange>();
  /** The clients whose calls were stopped, each with the time until which the server may be asking them. */
  private readonly abandoned = new Map<string, number>();
  private awaitsHandshake = false;

  private constructor(
    readonly client: Client,
    private readonly unasked: UnaskedMessages,
  ) {
    // The fallback gets a request as it was sent; the SDK's own handlers would check and change it.
    client.fallbackRequestHandler = (request, { mcpReq }) => this.answerServer(request, mcpReq.signal);
    client.setNotificationHandler('notifications/message', ({ params }) => {
      const call = this.trace(asObject(params._meta?.[RELATED_TASK]).taskId)?.call;
      if (call?.client?.logLevel) call.reportLog(params);
    });
  }

  static async open({
    transport,
    negotiation,
    answers,
    signal,
    onFlood,
  }: ConnectionOptions): Promise<McpConnection> {
    const { Client } = await loadSdk();
    const client = new Client(
      { name: 'skillyard', version: VERSION },
      {
        capabilities: { ...toCapabilities(answers), tasks: {} },
        versionNegotiation: { mode: negotiation === 'auto' ? 'auto' : 'legacy' },
        extensions: [
          { id: TASKS_EXTENSION, setup: (context) => context.acceptResultType('tools/call', 'task') },
        ],
      },
    );
    const connection = new McpConnection(client, new UnaskedMessages(onFlood));
    guardMessages(transport, (message) => connection.admit(message));
    const prior = negotiation === 'modern' ? KNOWN_MODERN : undefined;
    await streamOwner.run(undefined, () =>
      connection.awaitHandshake(() => client.connect(transport, { signal, prior, timeout: NO_TIMEOUT_MS })),
    );
    return connection;
  }

  /** Whether the server speaks the 2026 revision, which has no sessions and no requests from the server. */
  get isModern(): boolean {
    return (this.client.getNegotiatedProtocolVersion() ?? '') >= '2026';
  }

  get isIdle(): boolean {
    return this.exchanges.size === 0;
  }

  request(method: string, params: JsonObject, options: RequestOptions): Promise<JsonObject> {
    this.unasked.reset();
    return this.client.request({ method, params }, anyResult, { timeout: NO_TIMEOUT_MS, ...options });
  }

  /** Runs `work`, during which the server may ask the call's client for input. */
  async exchange<Result>(call: RunningCall, work: (exchange: Exchange) => Promise<Result>): Promise<Result> {
    const over = new AbortController();
    const exchange = { call, signal: AbortSignal.any([call.signal, over.signal]), openInputs: 0 };
    this.exchanges.add(exchange);
    for (const [client, until] of this.abandoned) {
      if (until < performance.now()) this.abandoned.delete(client);
      else this.abandoned.set(client, Math.min(until, performance.now() + LINGER_MS));
    }
    try {
      return await work(exchange);
    } finally {
      this.exchanges.delete(exchange);
      if (call.signal.aborted) this.abandoned.set(toClientKey(call), Infinity);
      over.abort(EXCHANGE_OVER);
    }
  }

  /** A request for a call: with its progress, and with what its client can answer and wants logged. */
  requestFor({ call }: Exchange, method: string, params: JsonObject): Promise<JsonObject> {
    const capabilities = {
      ...toCapabilities(call.client?.answers ?? []),
      extensions: { [TASKS_EXTENSION]: {} },
    };
    const meta = { [CAPABILITIES]: capabilities, [LOG_LEVEL]: call.client?.logLevel };
    const hasHeaders = this.isModern && method === 'tools/call';
    return this.request(method, this.isModern ? { ...params, _meta: meta } : params, {
      headers: hasHeaders ? toParamHeaders(call.tool.inputSchema, call.args) : undefined,
      signal: call.signal,
      allowInputRequired: true,
      onprogress: (progress) => call.reportProgress(progress),
    });
  }

  /** No other request may be under way. */
  async listCapabilities(signal: AbortSignal): Promise<ServerCapabilities> {
    const known = this.client.getServerCapabilities() ?? {};
    if (!this.isModern || Object.keys(known).length > 0) return known;
    const discovery = this.awaitHandshake(() => this.client.discover({ signal }));
    return (await discovery.catch(() => undefined))?.capabilities ?? {};
  }

  /** Any answer counts, an error too. */
  async isResponsive(): Promise<boolean> {
    const { ProtocolError } = await loadSdk();
    return this.request(this.isModern ? 'server/discover' : 'ping', {}, { timeout: PING_MS }).then(
      () => true,
      (error: unknown) => error instanceof ProtocolError,
    );
  }

  private awaitHandshake<Result>(ask: () => Promise<Result>): Promise<Result> {
    this.awaitsHandshake = true;
    return ask().finally(() => (this.awaitsHandshake = false));
  }

  private admit(message: JSONRPCMessage): JSONRPCMessage | undefined {
    if (!this.unasked.admit(message)) return undefined;
    return this.awaitsHandshake ? trimHandshake(message) : message;
  }

  /** A 2025 server sends its requests for input as requests of their own. */
  private async answerServer(
    { id, method, params }: JSONRPCRequest,
    withdrawn: AbortSignal,
  ): Promise<JsonObject> {
    const { ProtocolError } = await loadSdk();
    const { _meta: meta, task, ...rest } = params ?? {};
    const request = withBoundedErrors(inputRequestSchema).safeParse({ method, params: rest }).data;
    if (!request) throw new ProtocolError(METHOD_NOT_FOUND, 'Not offered.');
    const exchange = this.trace(asObject(asObject(meta)[RELATED_TASK]).taskId);
    if (!exchange || exchange.openInputs >= MAX_OPEN_INPUTS) {
      const message = 'The MCP server asked for input, and the request could not be traced to one caller.';
      for (const other of this.exchanges) other.inputRefusal = new Problem('input_unavailable', message);
      throw new ProtocolError(INVALID_REQUEST, message);
    }
    exchange.openInputs += 1;
    try {
      const signal = AbortSignal.any([exchange.signal, withdrawn]);
      const name = `input-${exchange.call.scrubber.excerpt(String(id), 100)}`;
      const { [name]: input } = await exchange.call.requestInput({ [name]: request }, signal);
      if (input && 'result' in input) return input.result;
      throw new ProtocolError(input?.error.code ?? INVALID_REQUEST, input?.error.message ?? 'No answer.');
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      // Servers ask for roots as they start, whatever the call.
      if (method !== 'roots/list') exchange.inputRefusal = error;
      throw new ProtocolError(METHOD_NOT_FOUND, error.message);
    } finally {
      exchange.openInputs -= 1;
    }
  }

  /** By its stream, by its task, or because every call under way comes from one client. */
  private trace(taskId: unknown): Exchange | undefined {
    const owner = streamOwner.getStore();
    if (owner) return this.exchanges.has(owner) ? owner : undefined;
    const all = [...this.exchanges];
    if (taskId !== undefined) return all.find((exchange) => exchange.taskId === taskId);
    const clients = new Set(all.map(({ call }) => call.keyId + (call.client?.connection ?? call.id)));
    const [least] = all.toSorted((a, b) => a.openInputs - b.openInputs);
    const isAlone =
      least &&
      clients.size === 1 &&
      this.abandoned.keys().every((client) => client === toClientKey(least.call));
    return isAlone ? least : undefined;
  }
}
