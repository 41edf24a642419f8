import { measureNesting, MIB } from '#shared/contracts';
import { runPaced } from './event-loop.js';

const TENANT_BYTES = 96 * MIB;
/** What V8 takes for an empty object and the pointer to it. */
const VALUE_BYTES = 64;

interface Account {
  bytes: number;
  waiting: Set<{ bytes: number; admit: () => void }>;
}

function admitWaiting(account: Account): void {
  for (const { bytes, admit } of account.waiting) {
    if (account.bytes + bytes > TENANT_BYTES) return;
    admit();
  }
}

/**
 * Caps the memory that one tenant's parsed JSON holds at once. A megabyte of text can parse to twenty,
 * and collecting a large heap pauses every tenant. The caller bounds how many reservations wait.
 */
export class JsonMemory {
  private readonly accounts = new Map<string, Account>();

  /** Waits until the tenant has room for the parsed text or `signal` aborts, and gives a function that frees the room. */
  async reserve(tenantId: string, json: string, signal?: AbortSignal): Promise<() => void> {
    const { values } = await runPaced(tenantId, () => measureNesting(json));
    const bytes = Math.min(TENANT_BYTES, json.length + values * VALUE_BYTES);
    const account = this.accounts.get(tenantId) ?? { bytes: 0, waiting: new Set() };
    this.accounts.set(tenantId, account);
    await new Promise<void>((resolve) => {
      const admit = (): void => {
        if (account.waiting.delete(waiter)) account.bytes += bytes;
        resolve();
      };
      const waiter = { bytes, admit };
      account.waiting.add(waiter);
      signal?.addEventListener('abort', admit);
      if (signal?.aborted) admit();
      admitWaiting(account);
    });
    return () => {
      account.bytes -= bytes;
      admitWaiting(account);
      if (account.bytes === 0) this.accounts.delete(tenantId);
    };
  }
}
