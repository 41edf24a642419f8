import type {
  Artifact,
  Call,
  CallEvent,
  CallFilter,
  CallRequest,
  InstallResult,
  JsonObject,
  Page,
  SkillSwitches,
  ToolListing,
} from '#shared/contracts';
import { withDefaults } from './defaults.js';
import type { Bytes } from './request-body.js';
import { isPassing, sleepWithJitter, SkillyardError, type ClientOptions } from './transport.js';
import { TypedClient } from './typed-client.js';

const POLL_MS = 25_000;
const OUTAGE_MS = 120_000;
const RECONNECT_MS = 500;
const INSTALL_POLL_MS = 1000;

export interface CallOptions extends Omit<CallRequest, 'tool' | 'args'> {
  /** Generated if absent or empty. Give your own to get the same call back after your process restarts. */
  idempotencyKey?: string;
  signal?: AbortSignal;
}

const toFileParams = (path: string): { path: string } => ({ path: path.replace(/^\/(data\/)?/, '') });

/** The client. Routes without a method of their own are reached with `get`, `post` and the like. */
export class Skillyard extends TypedClient {
  /** `url` and `key` default to SKILLYARD_URL and SKILLYARD_KEY, and then to the server of the local home. */
  constructor(options: Partial<ClientOptions> = {}) {
    super(withDefaults(options));
  }

  tools(query?: string): Promise<ToolListing[]> {
    return this.all('/v1/tools', { q: query });
  }

  /** The tools as a program sees them, in TypeScript. */
  declarations(query?: string): Promise<{ name: string; declaration: string }[]> {
    return this.all('/v1/tools', { q: query, format: 'typescript' });
  }

  /** Calls a tool and waits until the call ends or is held for approval. A failed call is returned, not thrown. */
  async call(tool: string, args: JsonObject = {}, options: CallOptions = {}): Promise<Call> {
    const keyed = { ...options, idempotencyKey: options.idempotencyKey || crypto.randomUUID() };
    const call = await this.submit(tool, args, { ...keyed, waitMs: POLL_MS });
    return call.status === 'awaiting_approval' ? call : this.wait(call, keyed);
  }

  /** Runs a program, and waits through any approval of its calls. What it returned is `data.result`. */
  runCode(code: string, args?: JsonObject, options: CallOptions = {}): Promise<Call> {
    return this.call('run_code', { code, args }, options);
  }

  /** Starts a call and waits at most `waitMs` (default: not at all). */
  submit(
    tool: string,
    args: JsonObject = {},
    options: CallOptions & { waitMs?: number } = {},
  ): Promise<Call> {
    const { idempotencyKey, signal, waitMs = 0, ...rest } = options;
    return this.post('/v1/calls', {
      body: { tool, args, waitMs, ...rest },
      idempotencyKey: idempotencyKey || crypto.randomUUID(),
      signal,
    });
  }

  /** Waits until a call ends, through any approval and through a restart of the gateway. */
  async wait(
    call: Call | string,
    { signal, idempotencyKey }: Pick<CallOptions, 'signal' | 'idempotencyKey'> = {},
  ): Promise<Call> {
    if (typeof call !== 'string' && call.finishedAt !== null) return call;
    const callId = typeof call === 'string' ? call : call.id;
    let awaySince: number | undefined;
    for (;;) {
      try {
        const latest = await this.get('/v1/calls/{id}', {
          params: { id: callId },
          query: { waitMs: POLL_MS },
          signal,
        });
        if (latest.finishedAt !== null) return latest;
        awaySince = undefined;
      } catch (error) {
        if (error instanceof SkillyardError) Object.assign(error, { callId, idempotencyKey });
        awaySince ??= Date.now();
        if (!isPassing(error) || Date.now() - awaySince >= (this.options.outageMs ?? OUTAGE_MS)) throw error;
        await sleepWithJitter(RECONNECT_MS);
      }
    }
  }

  getCall(id: string): Promise<Call> {
    return this.get('/v1/calls/{id}', { params: { id } });
  }

  calls(filter: Partial<CallFilter> = {}): Promise<Page<Call>> {
    return this.get('/v1/calls', { query: filter });
  }

  /** A call's statuses and output as they happen. A stream that ends early is opened again, as `wait` goes on polling. */
  async *follow(id: string, signal?: AbortSignal): AsyncGenerator<CallEvent> {
    const shownTexts: string[] = [];
    let shownStatus = '';
    let awaySince: number | undefined;
    for (;;) {
      let [chunks, cause]: [number, unknown] = [0, undefined];
      try {
        for await (const event of this.events('/v1/calls/{id}/events', { params: { id }, signal })) {
          awaySince = undefined;
          if (event.event === 'status') {
            if (event.data.status !== shownStatus) yield event;
            if (event.data.finishedAt !== null) return;
            shownStatus = event.data.status;
          } else if (shownTexts[chunks++] !== event.data.text) {
            // Each stream starts from the oldest output that the gateway still has.
            shownTexts.splice(chunks - 1, Infinity, event.data.text);
            yield event;
          }
        }
      } catch (error) {
        signal?.throwIfAborted();
        if (error instanceof SkillyardError && !isPassing(error)) throw Object.assign(error, { callId: id });
        cause = error;
      }
      awaySince ??= Date.now();
      if (Date.now() - awaySince >= (this.options.outageMs ?? OUTAGE_MS)) {
        const message = `The stream of the call ${id} ended before the call did.`;
        throw Object.assign(new SkillyardError(0, 'unreachable', message), { callId: id, cause });
      }
      await sleepWithJitter(RECONNECT_MS);
    }
  }

  cancel(id: string): Promise<Call> {
    return this.post('/v1/calls/{id}/cancel', { params: { id } });
  }

  approve(id: string, reason?: string): Promise<Call> {
    return this.post('/v1/calls/{id}/approve', { params: { id }, body: { reason } });
  }

  reject(id: string, reason?: string): Promise<Call> {
    return this.post('/v1/calls/{id}/reject', { params: { id }, body: { reason } });
  }

  /** Installs a packed skill. `onSlow` is called if the install outlasts its request, and the wait goes on. */
  async installSkill(
    archive: Blob,
    {
      confined,
      enabled,
      repeatable,
      onSlow,
    }: SkillSwitches & { confined?: boolean; onSlow?: () => void } = {},
  ): Promise<InstallResult> {
    const query = {
      confined: confined ? 'true' : undefined,
      enabled: enabled?.toString(),
      repeatable: repeatable?.toString(),
    };
    let reply = await this.post('/v1/skills', { body: archive, query });
    if (!('status' in reply)) return reply;
    onSlow?.();
    while (reply.status === 'installing') {
      await sleepWithJitter(INSTALL_POLL_MS);
      reply = await this.get('/v1/installations/{id}', { params: { id: reply.id } });
    }
    if (reply.skill) return reply.skill;
    throw new SkillyardError(
      422,
      reply.error?.code ?? 'internal',
      reply.error?.message ?? 'The install failed.',
    );
  }

  download(artifact: Artifact): Promise<Response> {
    return this.fetch('GET', artifact.url);
  }

  async putFile(path: string, content: Blob | Bytes | string, user?: string): Promise<void> {
    await this.send('PUT', '/v1/files/{path}', {
      params: toFileParams(path),
      body: typeof content === 'string' ? new Blob([content]) : (content as Blob),
      query: { user },
    });
  }

  getFile(path: string, user?: string): Promise<Response> {
    return this.send('GET', '/v1/files/{path}', { params: toFileParams(path), query: { user } });
  }

  async deleteFile(path: string, user?: string): Promise<void> {
    await this.delete('/v1/files/{path}', { params: toFileParams(path), query: { user } });
  }
}
