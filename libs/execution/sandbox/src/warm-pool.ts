import type { Sandbox } from './sandbox.js';

interface IdleSandbox {
  key: string;
  tenantId: string;
  sandbox: Sandbox;
  timer: NodeJS.Timeout;
}

/** Idle sandboxes, oldest first. The number of busy sandboxes is bounded by the worker's slots. */
export class WarmPool {
  private idle: IdleSandbox[] = [];

  constructor(
    private readonly capacity: number,
    private readonly idleMs: number,
  ) {}

  take(key: string): Sandbox | undefined {
    const found = this.idle.findLast((idle) => idle.key === key && !idle.sandbox.channel.closed.aborted);
    if (found) this.forget(found);
    return found?.sandbox;
  }

  put(key: string, tenantId: string, sandbox: Sandbox, tenantCapacity: number): void {
    const entry: IdleSandbox = {
      key,
      tenantId,
      sandbox,
      timer: setTimeout(() => void this.evict(entry), this.idleMs),
    };
    this.idle.push(entry);
    const surplus = this.idle.filter((idle) => idle.tenantId === tenantId).slice(0, -tenantCapacity);
    for (const idle of surplus) void this.evict(idle);
    for (const idle of this.idle.slice(0, -this.capacity)) void this.evict(idle);
  }

  async empty(): Promise<void> {
    await Promise.all(this.idle.map((idle) => this.evict(idle)));
  }

  private evict(entry: IdleSandbox): Promise<void> {
    this.forget(entry);
    return entry.sandbox.shutDown();
  }

  private forget(entry: IdleSandbox): void {
    clearTimeout(entry.timer);
    this.idle = this.idle.filter((idle) => idle !== entry);
  }
}
