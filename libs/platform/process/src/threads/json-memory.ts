import { PARSED_VALUE_BYTES, measureJson, MIB } from '#shared/contracts';
import { runPaced } from './event-loop.js';

const TENANT_BYTES = 96 * MIB;

/** Roughly the memory that JSON text takes once parsed. */
export const measureParsedJson = (json: string): number =>
  json.length + measureJson(json).weight * PARSED_VALUE_BYTES;

interface Waiter {
  tenantId: string;
  bytes: number;
  admit: () => void;
}

/**
 * Caps the memory that one tenant's parsed JSON holds at once. A megabyte of text can parse to twenty,
 * and collecting a large heap pauses every tenant. The caller bounds how many reservations wait.
 */
export class JsonMemory {
  private readonly usedBytes = new Map<string, number>();
  private readonly waiters = new Set<Waiter>();

  /** Waits until the tenant has room for the parsed text, and gives a function that frees it. Rejects if `signal` aborts. */
  async reserve(tenantId: string, json: string, signal: AbortSignal): Promise<() => void> {
    return this.reserveBytes(tenantId, await runPaced(tenantId, () => measureParsedJson(json)), signal);
  }

  /** Like `reserve`, for what is measured already. More than the cap waits until the tenant holds nothing else. */
  async reserveBytes(tenantId: string, wanted: number, signal: AbortSignal): Promise<() => void> {
    const bytes = Math.min(TENANT_BYTES, wanted);
    signal.throwIfAborted();
    if (!this.take(tenantId, bytes)) {
      await new Promise<void>((admit, reject) => {
        const waiter = { tenantId, bytes, admit };
        this.waiters.add(waiter);
        signal.addEventListener('abort', () => {
          if (this.waiters.delete(waiter)) reject(signal.reason as Error);
        });
      });
    }
    return () => this.free(tenantId, bytes);
  }

  private take(tenantId: string, bytes: number): boolean {
    const used = (this.usedBytes.get(tenantId) ?? 0) + bytes;
    if (used <= TENANT_BYTES) this.usedBytes.set(tenantId, used);
    return used <= TENANT_BYTES;
  }

  /** A smaller text goes ahead of one that does not fit, since those that hold memory may be waiting for it. */
  private free(tenantId: string, bytes: number): void {
    const used = (this.usedBytes.get(tenantId) ?? 0) - bytes;
    if (used > 0) this.usedBytes.set(tenantId, used);
    else this.usedBytes.delete(tenantId);
    for (const waiter of this.waiters) {
      if (waiter.tenantId !== tenantId || !this.take(tenantId, waiter.bytes)) continue;
      this.waiters.delete(waiter);
      waiter.admit();
    }
  }
}
