import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { opaqueObject, parseStored, PLATFORM_TENANT, type JsonObject } from '#shared/contracts';
import { Database } from '#platform/database';
import { Keyring } from '#platform/keyring';

const toRowKey = (kind: string, id: string): { kind: string; idHash: string } => ({
  kind,
  idHash: hash('sha256', id),
});

/** The authorization server's state, which all gateways share. A token is its record's id, so only a hash is kept. */
@Injectable()
export class OAuthRecords {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  async save(kind: string, id: string, payload: JsonObject, expiresAt: Date): Promise<void> {
    const key = toRowKey(kind, id);
    const encrypted = await this.keyring.encrypt(
      PLATFORM_TENANT,
      kind,
      JSON.stringify({ ...payload, jti: undefined }),
    );
    await this.table.upsert({
      where: { kind_idHash: key },
      create: { ...key, encrypted, expiresAt },
      update: { encrypted, expiresAt },
    });
  }

  async find(kind: string, id: string): Promise<JsonObject | undefined> {
    const row = await this.table.findFirst({
      where: { ...toRowKey(kind, id), expiresAt: { gt: new Date() } },
    });
    if (!row) return undefined;
    const payload = parseStored(
      opaqueObject,
      await this.keyring.decrypt(PLATFORM_TENANT, kind, row.encrypted),
    );
    return { ...payload, jti: id, consumed: row.consumed };
  }

  /** Of concurrent uses, only one gets true. */
  async consume(kind: string, id: string): Promise<boolean> {
    const where = { ...toRowKey(kind, id), consumed: false };
    return (await this.table.updateMany({ where, data: { consumed: true } })).count > 0;
  }

  async keepUntil(kind: string, id: string, expiresAt: Date): Promise<void> {
    await this.table.updateMany({
      where: { ...toRowKey(kind, id), expiresAt: { lt: expiresAt } },
      data: { expiresAt },
    });
  }

  async remove(kind: string, id: string): Promise<void> {
    await this.table.deleteMany({ where: toRowKey(kind, id) });
  }

  private get table(): Database['allTenants']['prisma']['oauthRecord'] {
    return this.database.allTenants.prisma.oauthRecord;
  }
}
