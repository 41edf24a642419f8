import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Catalog } from '#execution/catalog';
import { Database } from '#platform/database';
import { Lifecycle } from '#platform/process';
import { Vault } from '#security/vault';
import { defaultTenantId } from './default-tenant.js';

const PREFIX = 'FERAL_KEY_';
const RECHECK_MS = 1000;

/** Moves each `FERAL_KEY_<id>` of this process into the vault of `default`, once a skill there declares it. */
@Injectable()
export class EnvironmentKeys implements OnApplicationBootstrap {
  private readonly waiting = new Map(
    Object.entries(process.env).flatMap(([variable, value]) =>
      variable.startsWith(PREFIX) && value ? [[variable.slice(PREFIX.length), value] as const] : [],
    ),
  );

  constructor(
    private readonly catalog: Catalog,
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
    private readonly vault: Vault,
  ) {}

  onApplicationBootstrap(): void {
    if (this.waiting.size > 0) this.lifecycle.every(RECHECK_MS, 'environment keys', () => this.adopt());
  }

  async adopt(): Promise<void> {
    const tenantId = this.waiting.size > 0 && (await defaultTenantId(this.database));
    if (!tenantId) return;
    const index = await this.catalog.forTenant(tenantId);
    for (const [name, value] of this.waiting) {
      const hosts = index.declaredHosts(name);
      if (!hosts) continue;
      await this.vault.setFromEnvironment(tenantId, name, value, hosts);
      this.waiting.delete(name);
    }
  }
}
