import { Injectable } from '@nestjs/common';
import { Catalog } from '#execution/catalog';
import { Lifecycle } from '#platform/process';
import type { Principal } from '#shared/contracts';
import { LongLivedRequests } from '#security/identity';
import { Policies } from '#security/policy';

const CHECK_MS = 500;

interface WatchedLists {
  fingerprint: string;
  wakers: Set<() => void>;
}

/** Notices when a tenant's skills or policy change, from the caches that calls use. All its streams share one check. */
@Injectable()
export class ListChanges {
  private readonly tenants = new Map<string, WatchedLists>();

  constructor(
    private readonly catalog: Catalog,
    private readonly policies: Policies,
    private readonly longLivedRequests: LongLivedRequests,
    lifecycle: Lifecycle,
  ) {
    lifecycle.every(CHECK_MS, 'notice changed lists', () =>
      Promise.all([...this.tenants].map(([tenantId, watched]) => this.check(tenantId, watched))),
    );
  }

  /** Yields after each change from now on, until `signal` aborts or the credential ends. */
  async open(principal: Principal, signal: AbortSignal): Promise<AsyncGenerator<void>> {
    this.longLivedRequests.assertRoom(principal.tenantId);
    return this.follow(principal, await this.takeFingerprint(principal.tenantId), signal);
  }

  private async *follow(principal: Principal, first: string, signal: AbortSignal): AsyncGenerator<void> {
    const { tenantId } = principal;
    const watched = this.tenants.get(tenantId) ?? { fingerprint: first, wakers: new Set() };
    let resume: (() => void) | undefined;
    const wake = (): void => resume?.();
    const openRequest = this.longLivedRequests.open(principal, wake);
    this.tenants.set(tenantId, watched);
    watched.wakers.add(wake);
    signal.addEventListener('abort', wake);
    try {
      for (let seen = first; !signal.aborted && !openRequest.isCutOff;) {
        if (seen === watched.fingerprint) await new Promise<void>((resolve) => (resume = resolve));
        else {
          seen = watched.fingerprint;
          yield;
        }
      }
    } finally {
      openRequest.close();
      watched.wakers.delete(wake);
      if (watched.wakers.size === 0) this.tenants.delete(tenantId);
    }
  }

  private async check(tenantId: string, watched: WatchedLists): Promise<void> {
    const fingerprint = await this.takeFingerprint(tenantId);
    if (fingerprint === watched.fingerprint) return;
    watched.fingerprint = fingerprint;
    for (const wake of watched.wakers) wake();
  }

  private async takeFingerprint(tenantId: string): Promise<string> {
    const [{ skills }, { version }] = await Promise.all([
      this.catalog.forTenant(tenantId),
      this.policies.evaluator(tenantId),
    ]);
    return [version, ...skills.map(({ digest }) => digest)].join();
  }
}
