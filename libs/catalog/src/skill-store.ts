import { createHash, hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { recordAudit } from '#audit';
import { actorOf, type Bundle, type Principal, type Skill } from '#contracts';
import { Database } from '#database';
import { Catalog } from './catalog.js';
import type { SkillVersion } from './tool-index.js';

const STORE_TIMEOUT_MS = 120_000;

export function bundleDigest(bundle: Bundle): string {
  const digest = createHash('sha256');
  for (const [path, content] of [...bundle].sort(([a], [b]) => (a < b ? -1 : 1))) {
    digest.update(`${hash('sha256', content)} ${JSON.stringify(path)}\n`);
  }
  return digest.digest('hex');
}

/** Immutable skill versions, and which of them is current. */
@Injectable()
export class SkillStore {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
  ) {}

  /** Stores a version and makes it the current one. The operator's skills are shared by all tenants. */
  async install(principal: Principal, skill: Skill, bundle: Bundle): Promise<SkillVersion> {
    const { tenantId } = principal;
    const { name, version } = skill;
    const digest = bundleDigest(bundle);
    const actor = actorOf(principal);
    await this.database.inTenant(
      tenantId,
      async (tx) => {
        const { count } = await tx.skillVersion.createMany({
          data: { tenantId, digest, name, model: JSON.stringify(skill), createdBy: actor },
          skipDuplicates: true,
        });
        if (count > 0) {
          const data = [...bundle].map(([path, content]) => ({
            tenantId,
            digest,
            path,
            content: new Uint8Array(content),
          }));
          await tx.skillFile.createMany({ data });
        }
        await tx.skill.upsert({
          where: { tenantId_name: { tenantId, name } },
          create: { tenantId, name, digest },
          update: { digest },
        });
        await recordAudit(tx, {
          tenantId,
          actor,
          action: 'skill.installed',
          details: { name, version, digest },
        });
      },
      STORE_TIMEOUT_MS,
    );
    this.catalog.changed(tenantId);
    return { owner: tenantId, digest, skill };
  }

  async files({ owner, digest }: Pick<SkillVersion, 'owner' | 'digest'>): Promise<Bundle> {
    const rows = await this.database.inTenant(
      owner,
      (tx) => tx.skillFile.findMany({ where: { digest } }),
      STORE_TIMEOUT_MS,
    );
    return new Map(rows.map(({ path, content }) => [path, content]));
  }
}
