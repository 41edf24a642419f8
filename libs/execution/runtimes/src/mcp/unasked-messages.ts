import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import { Problem } from '#shared/contracts';

/** Far more than a server's answers need, so that only a flood reaches it. */
const MAX_UNASKED_MESSAGES = 10_000;
/** Lower, since each request is answered. */
const MAX_UNASKED_REQUESTS = 500;
/** So that the pings and progress of a long call or an idle session do not add up. */
const WINDOW_MS = 60_000;

/** Counts what a server sends since the last request to it. Past a limit, the SDK gets no more of it. */
export class UnaskedMessages {
  private messages = 0;
  private requests = 0;
  private countedSince = performance.now();

  constructor(private readonly onFlood: (problem: Problem) => void) {}

  reset(): void {
    [this.messages, this.requests, this.countedSince] = [0, 0, performance.now()];
  }

  admit(message: JSONRPCMessage): boolean {
    const isRequest = 'method' in message && 'id' in message;
    // Logs are limited as output is.
    if (!isRequest && 'method' in message && message.method === 'notifications/message') return true;
    if (performance.now() - this.countedSince > WINDOW_MS) this.reset();
    this.messages += 1;
    if (isRequest) this.requests += 1;
    if (this.messages <= MAX_UNASKED_MESSAGES && this.requests <= MAX_UNASKED_REQUESTS) return true;
    const limit =
      this.requests > MAX_UNASKED_REQUESTS
        ? `${MAX_UNASKED_REQUESTS} requests`
        : `${MAX_UNASKED_MESSAGES} messages`;
    this.onFlood(new Problem('output_limit', `The MCP server was stopped after ${limit} in a row.`));
    return false;
  }
}
