import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Webhooks } from '#features/webhooks';
import { SkillStore } from '#execution/catalog';
import { SsoProviders } from '#security/identity';
import { Vault } from '#security/vault';
import { TenantLimiter } from '#platform/process';
import { RollingLimits } from '#platform/redis';
import { digestJson } from '#shared/audit-chain';
import { HOUR_MS, Problem, type Comparison } from '#shared/contracts';
import { summarizeContent } from '#shared/formats';

/** Without a limit, an admin could find a short value by trying every candidate. */
const MISMATCHES = { bucket: 'mismatched comparisons', allowance: 1000, windowMs: HOUR_MS };

/** Tells whether a stored value is the value that the caller has, since no route reads such a value back. */
@Injectable()
export class StoredValueComparer {
  private readonly reads = new TenantLimiter({ what: 'comparisons', perTenant: 2, maxWaiting: 500 });

  constructor(
    private readonly limits: RollingLimits,
    private readonly providers: SsoProviders,
    private readonly skills: SkillStore,
    private readonly vault: Vault,
    private readonly webhooks: Webhooks,
  ) {}

  async matches(tenantId: string, comparison: Comparison): Promise<boolean> {
    const ticket = randomUUID();
    const refusal = await this.limits.take(tenantId, [MISMATCHES], ticket, () => Promise.resolve([]));
    if (refusal) {
      throw new Problem(
        'rate_limited',
        `${MISMATCHES.allowance} compared values have differed within an hour, which is the limit.`,
        { retryAfter: Math.ceil(refusal.waitMs / 1000) },
      );
    }
    const stored = await this.reads.run(tenantId, () => this.read(tenantId, comparison));
    const matches = stored !== undefined && digestJson(stored) === comparison.digest;
    if (matches) await this.limits.refund(tenantId, [MISMATCHES], ticket);
    return matches;
  }

  private async read(tenantId: string, comparison: Comparison): Promise<unknown> {
    switch (comparison.kind) {
      case 'secret': {
        const { name, user = null } = comparison;
        const secret = await this.vault.find(tenantId, name, user);
        return secret?.user === user ? secret.value : undefined;
      }
      case 'skill': {
        const current = await this.skills.current(tenantId, comparison.name);
        return current && summarizeContent(current.skill, await this.skills.files(current, tenantId));
      }
      case 'webhook-secret':
        return (await this.webhooks.readCredentials(tenantId, comparison.id)).secret;
      case 'webhook-headers':
        return (await this.webhooks.readCredentials(tenantId, comparison.id)).headers;
      case 'sso-secret':
        return (await this.providers.readClient(tenantId)).secret;
    }
  }
}
