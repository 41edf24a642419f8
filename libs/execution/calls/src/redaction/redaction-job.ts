import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import pLimit from 'p-limit';
import { Lifecycle } from '#platform/process';
import { OutputLog } from '#platform/redis';
import { log } from '#platform/telemetry';
import { RedactionStore } from '../store/redaction-store.js';
import { CallMasker } from './call-masker.js';

const POLL_MS = 1000;
/** Leaves a tenant's calls half of its database connections. */
const TREES_AT_ONCE = 2;

/** Masks the calls that are due. Each tenant has a loop of its own, so a slow or failing tenant delays no other. */
@Injectable()
export class RedactionJob implements OnApplicationBootstrap {
  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly store: RedactionStore,
    private readonly masker: CallMasker,
    private readonly outputLog: OutputLog,
  ) {}

  onApplicationBootstrap(): void {
    this.lifecycle.everyForTenants(
      POLL_MS,
      'redact ended calls',
      () => this.store.listDueTenants(),
      (tenantId) => this.maskDue(tenantId),
    );
    this.lifecycle.every(POLL_MS, 'remove streamed output', () => this.outputLog.retryRemovals());
  }

  /** A tree that fails keeps its lease, and is tried again when that runs out. */
  private async maskDue(tenantId: string): Promise<void> {
    const { stopping } = this.lifecycle;
    while (!stopping.aborted) {
      const due = await this.store.takeDue(tenantId);
      if (due.length === 0) return;
      await pLimit(TREES_AT_ONCE).map(due, (call) =>
        this.masker
          .maskTree(call, stopping)
          .catch((err: unknown) => log.warn({ err, tenantId, callId: call.id }, 'call not redacted')),
      );
    }
  }
}
