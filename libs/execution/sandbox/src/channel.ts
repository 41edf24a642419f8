import {
  isJSONRPCRequest,
  isJSONRPCResponse,
  JSONRPCClient,
  JSONRPCErrorException,
  JSONRPCServer,
  JSONRPCServerAndClient,
} from 'json-rpc-2.0';
import { z } from 'zod';
import type { PipedProcess } from './drivers/driver.js';
import { isSlowToParse, MIB, Problem } from '#shared/contracts';

/** Above anything that an honest guest sends. */
const MAX_LINE_BYTES = 48 * MIB;
const MAX_COMPLAINT_CHARS = 1000;
const NEWLINE = 10;

const refusalSchema = z
  .object({
    code: z.enum([
      'not_found',
      'forbidden',
      'conflict',
      'too_large',
      'invalid_request',
      'process_exited',
      'sandbox_failed',
    ]),
    exitCode: z.int().nullable(),
  })
  .catch({ code: 'sandbox_failed', exitCode: null });

/** JSON-RPC with a guest, which is not trusted: whatever it sends is checked, and a breach ends it. */
export class Channel {
  private readonly rpc: JSONRPCServerAndClient;
  private readonly closing = new AbortController();
  /** Aborts, with the cause, as soon as the sandbox can no longer be used. */
  readonly closed = this.closing.signal;
  private killed?: Promise<void>;

  constructor(private readonly guest: PipedProcess) {
    const quiet = { errorListener: () => undefined };
    const client = new JSONRPCClient((message) => void guest.stdin.write(`${JSON.stringify(message)}\n`));
    this.rpc = new JSONRPCServerAndClient(new JSONRPCServer(quiet), client, quiet);
    let complaint = '';
    guest.stdin.on('error', () => undefined);
    guest.stderr.on(
      'data',
      (chunk: Buffer) => (complaint = (complaint + String(chunk)).slice(-MAX_COMPLAINT_CHARS)),
    );
    this.readLines();
    void guest.ended.then(() =>
      this.fail(`stopped: ${complaint.trim() || 'it ran out of memory or was removed.'}`),
    );
  }

  async request<Result>(method: string, params: object, result: z.ZodType<Result>): Promise<Result> {
    this.closed.throwIfAborted();
    try {
      return result.parse(await this.rpc.request(method, params));
    } catch (error) {
      if (!(error instanceof JSONRPCErrorException)) this.fail('gave an answer that makes no sense.');
      this.closed.throwIfAborted();
      const { data, message } = error as { data: unknown; message: string };
      const { code, exitCode } = refusalSchema.parse(data);
      throw new Problem(code, message, exitCode === null ? {} : { exitCode });
    }
  }

  /** A request that has no result. */
  async requestVoid(method: string, params: object = {}): Promise<void> {
    await this.request(method, params, z.null());
  }

  on<Params>(method: string, params: z.ZodType<Params>, handle: (params: Params) => unknown): void {
    this.rpc.addMethod(method, (given) => handle(params.parse(given)));
  }

  /** Kills the sandbox, and resolves once nothing in it runs. Waiting requests reject with `cause`. */
  close(cause: unknown): Promise<void> {
    // `Launcher.reapOrphans` removes whatever the engine could not remove just now.
    this.killed ??= this.guest.kill().catch(() => undefined);
    this.closing.abort(cause);
    this.rpc.rejectAllPendingRequests('closed');
    return this.killed;
  }

  private fail(what: string): void {
    void this.close(new Problem('sandbox_failed', `The sandbox ${what}`));
  }

  private readLines(): void {
    let pieces: Buffer[] = [];
    let size = 0;
    this.guest.stdout.on('data', (chunk: Buffer) => {
      for (let rest = chunk; rest.length > 0 && !this.closed.aborted;) {
        const end = rest.indexOf(NEWLINE) + 1;
        const piece = rest.subarray(0, end || undefined);
        rest = rest.subarray(piece.length);
        pieces.push(piece);
        size += piece.length;
        if (size + this.guest.stdin.writableLength / 4 > MAX_LINE_BYTES) this.fail('sent too much at once.');
        if (!end) return;
        const line = Buffer.concat(pieces).toString();
        [pieces, size] = [[], 0];
        if (isSlowToParse(line)) {
          this.fail('sent too much at once.');
          return;
        }
        this.receive(line);
      }
    });
  }

  /** A line that is no message ends the guest before the next is read: a chunk of such lines would take a second. */
  private receive(line: string): void {
    const refuse = (): void => this.fail('sent something that makes no sense.');
    try {
      const message: unknown = JSON.parse(line);
      if (isJSONRPCResponse(message) || isJSONRPCRequest(message))
        this.rpc.receiveAndSend(message).catch(refuse);
      else refuse();
    } catch {
      refuse();
    }
  }
}
