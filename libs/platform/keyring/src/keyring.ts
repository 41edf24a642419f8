import { hash, hkdfSync, randomBytes } from 'node:crypto';
import { Injectable, Module, type OnModuleInit } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Config, required } from '#platform/config';
import { PLATFORM_TENANT } from '#shared/contracts';
import { Database, type DataKey } from '#platform/database';
import { mapPaced } from '#platform/process';
import { encrypt, decrypt } from './cipher.js';

interface MasterKey {
  id: string;
  key: Buffer;
}

function parseMasterKey(setting: string): MasterKey {
  const key = Buffer.from(hkdfSync('sha256', setting, '', 'skillyard master key', 32));
  return { id: hash('sha256', key).slice(0, 16), key };
}

/** Random keys per tenant and purpose, stored under the master key. Rotation rewraps only these. */
@Injectable()
export class Keyring implements OnModuleInit {
  private readonly master: MasterKey;
  private readonly spares: MasterKey[];
  private readonly opened = new LRUCache<string, Buffer>({ max: 10_000 });

  constructor(
    config: Config,
    private readonly database: Database,
  ) {
    this.master = parseMasterKey(required(config, 'masterKey'));
    this.spares = config.spareMasterKeys.map(parseMasterKey);
  }

  /** A wrong master key stops the process at start-up, not at the first secret. */
  async onModuleInit(): Promise<void> {
    await this.key(PLATFORM_TENANT, 'data');
  }

  /** A 32-byte key, created at first use. Do not call inside a transaction. */
  async key(tenantId: string, purpose: string): Promise<Buffer> {
    const context = `${tenantId}/${purpose}`;
    let key = this.opened.get(context);
    if (!key) {
      const wrapped = encrypt(this.master.key, context, randomBytes(32));
      const row = await this.database.inTenant(tenantId, async (tx) => {
        const data = { tenantId, purpose, masterId: this.master.id, wrapped };
        await tx.dataKey.createMany({ data, skipDuplicates: true });
        return tx.dataKey.findFirstOrThrow({ where: { purpose } });
      });
      key = this.unwrap(row);
      this.opened.set(context, key);
    }
    return key;
  }

  async encrypt(tenantId: string, context: string, text: string): Promise<Buffer<ArrayBuffer>> {
    return encrypt(await this.key(tenantId, 'data'), context, Buffer.from(text));
  }

  async decrypt(tenantId: string, context: string, encrypted: Uint8Array): Promise<string> {
    return decrypt(await this.key(tenantId, 'data'), context, encrypted).toString();
  }

  /**
   * Moves every stored key under the current master key, and says how many moved. `beforeMoving` runs once all of
   * them have opened, and none moves if it throws.
   */
  async rewrap(beforeMoving: (count: number) => Promise<void>): Promise<number> {
    const rows = await this.database.allTenants.prisma.dataKey.findMany({
      where: { masterId: { not: this.master.id } },
    });
    const opened = await mapPaced(PLATFORM_TENANT, rows, (row) => ({ ...row, key: this.unwrap(row) }));
    await beforeMoving(rows.length);
    for (const { tenantId, purpose, key } of opened) {
      const wrapped = encrypt(this.master.key, `${tenantId}/${purpose}`, key);
      await this.database.inTenant(tenantId, (tx) =>
        tx.dataKey.updateMany({ where: { tenantId, purpose }, data: { masterId: this.master.id, wrapped } }),
      );
    }
    return rows.length;
  }

  private unwrap({ tenantId, purpose, masterId, wrapped }: DataKey): Buffer {
    const master = [this.master, ...this.spares].find(({ id }) => id === masterId);
    if (!master) {
      throw new Error(
        'The database was encrypted with another master key. Give it as SKILLYARD_MASTER_KEY, or in SKILLYARD_SPARE_MASTER_KEYS to rotate away from it.',
      );
    }
    return decrypt(master.key, `${tenantId}/${purpose}`, wrapped);
  }
}

@Module({ providers: [Keyring], exports: [Keyring] })
export class KeyringModule {}
