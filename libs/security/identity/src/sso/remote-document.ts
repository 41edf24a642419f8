import { setTimeout as sleep } from 'node:timers/promises';

/** An older copy is renewed at its next use. */
const FRESH_MS = 10 * 60_000;
/** How long a copy outlasts an outage of its source. */
const USABLE_MS = 24 * 3_600_000;
/** Anyone can present a token with an unknown key, and so cause a fetch. */
const MIN_INTERVAL_MS = 1000;

/** A copy of a provider's document, which is renewed in the background and kept while the provider is down. */
export class RemoteDocument<Value> {
  private copy?: { value: Value; fetchedAt: number };
  private pendingFetch?: Promise<Value>;
  private lastAttemptAt = 0;

  constructor(private readonly fetch: () => Promise<Value>) {}

  async get(): Promise<Value> {
    const age = Date.now() - (this.copy?.fetchedAt ?? 0);
    if (!this.copy || age > USABLE_MS) return this.renew();
    if (age > FRESH_MS) this.renew().catch(() => undefined);
    return this.copy.value;
  }

  renew(): Promise<Value> {
    return (this.pendingFetch ??= this.fetchPaced().finally(() => (this.pendingFetch = undefined)));
  }

  private async fetchPaced(): Promise<Value> {
    await sleep(Math.max(0, this.lastAttemptAt + MIN_INTERVAL_MS - Date.now()));
    this.lastAttemptAt = Date.now();
    this.copy = { value: await this.fetch(), fetchedAt: Date.now() };
    return this.copy.value;
  }
}
