import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'undici';
import { isFinal, type Call } from '#shared/contracts';
import type { Ledger } from './ledger.js';
import type { Pick } from './options.js';
import { holdsSecret } from './secret.js';

const WAIT_MS = 3000;
const TIMEOUT_MS = 15_000;
/** What a fault may cause. A status of 0 stands for no reply. */
const PASSING = [0, 503];

interface Request {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  path: string;
  body?: object;
  idempotencyKey?: string;
  /** Refusals that are an answer, and so are not retried. */
  expected?: number[];
  /** Further refusals that a fault may cause. */
  passing?: number[];
}

export interface Order {
  tool: string;
  args: object;
  /** The idempotency key, and the name under which a server counts the call's effect. */
  tag: string;
  hasEffect?: boolean;
  session?: string;
}

export const openPools = (urls: string[]) =>
  urls.map((url) => new Pool(url, { headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS }));

/** A caller that retries at either gateway, over kept-alive connections, and writes down what it is told. */
export class Client {
  constructor(
    private readonly pools: Pool[],
    private readonly ledger: Ledger,
    private readonly kind: string,
    private readonly key: string,
    readonly pick: Pick,
  ) {}

  as({ key }: { key: string }) {
    return new Client(this.pools, this.ledger, this.kind, key, this.pick);
  }

  async send(request: Request) {
    for (let pauseMs = 100; ; pauseMs = Math.min(2 * pauseMs, 1000)) {
      const reply = await this.sendOnce(request).catch(() => ({ status: 0, bytes: Buffer.alloc(0) }));
      const { status, bytes } = reply;
      if (holdsSecret(bytes)) this.ledger.report('secrets in replies', String(bytes));
      if ((status >= 200 && status < 300) || request.expected?.includes(status)) return reply;
      if (!PASSING.includes(status) && !request.passing?.includes(status))
        this.ledger.report('unexpected refusals', [this.kind, request.path, status, String(bytes)]);
      await sleep(pauseMs);
    }
  }

  /** Now and then it repeats a request that was answered. */
  async submit({ tool, args, session, tag }: Order, waitMs = WAIT_MS): Promise<Call> {
    const body = { tool, args, session, waitMs };
    const post = () => this.readCall({ method: 'POST', path: '/v1/calls', body, idempotencyKey: tag });
    const call = await post();
    const again = this.pick(50) === 0 ? await post() : call;
    if (again.id !== call.id) this.ledger.report('keys answered with two calls', [tag, call.id, again.id]);
    return call;
  }

  read({ id }: Call, waitMs = 0) {
    return this.readCall({ method: 'GET', path: `/v1/calls/${id}?waitMs=${waitMs}` });
  }

  /** Waits for the call's end. A call that was lost is reported by its 404. */
  async finish({ tag, hasEffect = false }: Order, accepted: Call) {
    let call = accepted;
    while (!isFinal(call.status)) call = await this.read(call, WAIT_MS);
    const { ledger, kind } = this;
    ledger.accepted.add({ id: call.id, tag, told: call.status, has_effect: hasEffect });
    if (call.status === 'succeeded') ledger.successes.set(kind, (ledger.successes.get(kind) ?? 0) + 1);
    return call;
  }

  async call(order: Order) {
    return this.finish(order, await this.submit(order));
  }

  private async readCall(request: Request): Promise<Call> {
    return JSON.parse(String((await this.send(request)).bytes));
  }

  private async sendOnce({ method, path, body, idempotencyKey }: Request) {
    const isBytes = Buffer.isBuffer(body);
    const reply = await this.pools[this.pick(this.pools.length)]!.request({
      method,
      path,
      body: isBytes ? body : body && JSON.stringify(body),
      headers: {
        authorization: `Bearer ${this.key}`,
        'content-type': body && (isBytes ? 'application/octet-stream' : 'application/json'),
        'idempotency-key': idempotencyKey,
      },
    });
    return { status: reply.statusCode, bytes: Buffer.from(await reply.body.arrayBuffer()) };
  }
}
