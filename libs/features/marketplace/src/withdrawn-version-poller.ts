import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Config } from '#platform/config';
import { Database } from '#platform/database';
import { emitEvent } from '#platform/events';
import { Lifecycle } from '#platform/process';
import { log } from '#platform/telemetry';
import { ExternalRegistry } from './registry/external-registry.js';
import { Registry } from './registry/registry.js';

// Moving the time on keeps other gateways from asking too.
const TAKE_DUE = `
UPDATE market_installs m SET checked_at = now() FROM skills s
WHERE (s.tenant_id, s.digest) = (m.tenant_id, m.digest) AND registry = $1 AND checked_at < now() - interval '1 hour'
RETURNING m.tenant_id AS "tenantId", m.digest, item_id AS "itemId", s.name, m.version, publisher`;

interface Install {
  tenantId: string;
  digest: string;
  itemId: string;
  name: string;
  version: string;
  publisher: string;
}

/** An outside registry announces no withdrawal, so it is asked each hour about the versions that are installed. */
@Injectable()
export class WithdrawnVersionPoller implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
    private readonly registry: Registry,
  ) {}

  onApplicationBootstrap(): void {
    const { registry } = this;
    if (registry instanceof ExternalRegistry)
      this.lifecycle.every(this.config.expiryMs, 'look for withdrawals', () => this.check(registry));
  }

  private async check(registry: ExternalRegistry): Promise<void> {
    const { rows } = await this.database.allTenants.pool.query<Install>(TAKE_DUE, [registry.source]);
    for (const [itemId, installs] of Map.groupBy(rows, ({ itemId }) => itemId)) {
      if (this.lifecycle.stopping.aborted) return;
      try {
        const isUnlisted = !(await registry.lists(itemId));
        for (const install of installs) await this.record(install, isUnlisted);
      } catch (err) {
        log.warn({ err, itemId }, 'withdrawal not checked');
      }
    }
  }

  private async record(
    { tenantId, digest, name, version, publisher }: Install,
    isUnlisted: boolean,
  ): Promise<void> {
    await this.database.inTenant(tenantId, async (tx) => {
      const where = { digest, isUnlisted: !isUnlisted };
      const { count } = await tx.marketInstall.updateMany({ where, data: { isUnlisted } });
      if (count > 0 && isUnlisted)
        await emitEvent(tx, { tenantId, type: 'skill.withdrawn', data: { name, version, publisher } });
    });
  }
}
