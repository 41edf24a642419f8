import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { z } from 'zod';
import { Config } from '#platform/config';
import { DAY_MS, MIB, opaqueObject, parseStored, Problem } from '#shared/contracts';
import { Database, lockForTenant } from '#platform/database';
import { Keyring } from '#platform/keyring';
import { Lifecycle } from '#platform/process';

export interface SessionKey {
  tenantId: string;
  user: string;
  name: string;
}

const savedSessionSchema = z.object({
  /** The id of the call that saved this state. */
  revision: z.string(),
  url: z.string().optional(),
  cookies: z.array(opaqueObject),
});
export type SavedSession = z.infer<typeof savedSessionSchema>;

const encryptionContext = ({ user, name }: SessionKey): string => JSON.stringify(['browser', name, user]);

/** Stores each browser session's cookies and address, for when its instance is gone. */
@Injectable()
export class BrowserSessions implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  onApplicationBootstrap(): void {
    this.lifecycle.every(DAY_MS, 'expire browser sessions', () => {
      const lt = new Date(Date.now() - this.config.retentionDays * DAY_MS);
      return this.database.allTenants.prisma.browserSession.deleteMany({ where: { updatedAt: { lt } } });
    });
  }

  async load(key: SessionKey): Promise<SavedSession | undefined> {
    const row = await this.database.inTenant(key.tenantId, (tx) =>
      tx.browserSession.findFirst({ where: key }),
    );
    if (!row) return undefined;
    const json = await this.keyring.decrypt(key.tenantId, encryptionContext(key), row.encrypted);
    return parseStored(savedSessionSchema, json);
  }

  async assertRoom({ tenantId }: SessionKey): Promise<void> {
    const { maxBrowserSessions: most } = this.config;
    if ((await this.database.inTenant(tenantId, (tx) => tx.browserSession.count())) >= most)
      throw new Problem('too_large', `A tenant may have ${most} browser sessions. Close some first.`);
  }

  async save(key: SessionKey, session: SavedSession): Promise<void> {
    const text = JSON.stringify(session);
    if (text.length > MIB)
      throw new Problem(
        'too_large',
        'The action was done, but the session has over 1 MiB of cookies and was not saved.',
      );
    const encrypted = await this.keyring.encrypt(key.tenantId, encryptionContext(key), text);
    const { maxBrowserSessions: most } = this.config;
    await this.database.inTenant(key.tenantId, async (tx) => {
      if ((await tx.browserSession.updateMany({ where: key, data: { encrypted } })).count > 0) return;
      // Other sessions may have been saved since `assertRoom`.
      await lockForTenant(tx, 'browser sessions', key.tenantId);
      if ((await tx.browserSession.count()) >= most)
        throw new Problem(
          'too_large',
          `The action was done, but the session was not saved: a tenant may have ${most}. Close some first.`,
        );
      await tx.browserSession.upsert({
        where: { tenantId_user_name: key },
        create: { ...key, encrypted },
        update: { encrypted },
      });
    });
  }

  async remove(key: SessionKey): Promise<void> {
    await this.database.inTenant(key.tenantId, (tx) => tx.browserSession.deleteMany({ where: key }));
  }
}
