import { Injectable } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import type { Author } from '#execution/catalog';
import {
  notFound,
  Problem,
  toStorableText,
  normalizeToolName,
  type MarketPreview,
  type Permissions,
  type SignedItem,
} from '#shared/contracts';
import { Database, type MarketInstall, type Transaction } from '#platform/database';
import { Registry } from './registry/registry.js';

export function checkSignature(
  { sha256, publisher, publisher_pubkey: key }: SignedItem,
  fault = '',
): MarketPreview['signature'] {
  return { verified: !fault, sha256, publisher, publisher_key: key, reason: fault };
}

/** The key is also pinned to the skill's name, or a new publisher name would bypass the pin. */
async function assertPinned(tx: Transaction, item: SignedItem): Promise<void> {
  const { name, publisher, publisher_pubkey: key } = item;
  const pin = await tx.marketInstall.findFirst({
    where: {
      pinned: true,
      publicKey: { not: key },
      OR: [{ publisher }, { nameKey: normalizeToolName(name) }],
    },
  });
  if (!pin) return;
  const fault = `${name} is signed with the key ${key}, but ${pin.publicKey} was pinned for ${pin.publisher}.`;
  throw new Problem(
    'publisher_key_changed',
    `${fault} If the publisher confirms the change: skillyard marketplace unpin ${JSON.stringify(pin.publisher)}`,
    { signature: checkSignature(item, fault) },
  );
}

/** Who signed what a tenant has installed. The first install pins the publisher's key. */
@Injectable()
export class Pins {
  constructor(
    private readonly database: Database,
    private readonly registry: Registry,
  ) {}

  check(tenantId: string, item: SignedItem): Promise<void> {
    return this.database.inTenant(tenantId, (tx) => assertPinned(tx, item));
  }

  /**
   * Runs in the transaction that makes the version current, so that a refused install pins nothing. That
   * transaction holds the tenant's lock on skills, so two installs cannot pin different keys.
   */
  async record(
    tx: Transaction,
    author: Author,
    item: SignedItem,
    digest: string,
    permissions: Permissions,
  ): Promise<void> {
    const { tenantId } = author;
    const { name, version, publisher, publisher_pubkey: publicKey, sha256 } = item;
    const signed = { version, publisher, publicKey, sha256 };
    const data = {
      ...signed,
      nameKey: normalizeToolName(name),
      pinned: true,
      registry: this.registry.source,
      itemId: item.id,
      isUnlisted: false,
      permissions: JSON.stringify(permissions),
    };
    await assertPinned(tx, item);
    await tx.marketInstall.upsert({
      where: { tenantId_digest: { tenantId, digest } },
      create: { tenantId, digest, ...data },
      update: data,
    });
    await recordAudit(tx, {
      ...author,
      action: 'marketplace.accepted',
      details: { name, digest, ...signed },
    });
  }

  /** By the digest of the skill version. */
  async origins(tenantId: string): Promise<Map<string, MarketInstall>> {
    const rows = await this.database.inTenant(tenantId, (tx) => tx.marketInstall.findMany());
    return new Map(rows.map((row) => [row.digest, row]));
  }

  async unpin(author: Author, publisher: string): Promise<void> {
    await this.database.inTenant(author.tenantId, async (tx) => {
      const where = { publisher: toStorableText(publisher), pinned: true };
      if ((await tx.marketInstall.updateMany({ where, data: { pinned: false } })).count === 0)
        throw notFound('pinned publisher');
      await recordAudit(tx, { ...author, action: 'marketplace.unpinned', details: { publisher } });
    });
  }
}
