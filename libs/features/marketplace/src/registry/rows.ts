import { hash } from 'node:crypto';
import { v7 as uuid } from 'uuid';
import {
  opaqueObject,
  parseStored,
  permissionsSchema,
  PLATFORM_TENANT,
  toStorableText,
  normalizeToolName,
  type MarketItem,
  type Permissions,
  type SignedItem,
  type Submission,
} from '#shared/contracts';
import type { Prisma, RegistryItem } from '#platform/database';
import { REGISTRY_PATH } from './registry.js';

export type ItemRow = Omit<RegistryItem, 'archive'>;
/** Without the columns that may hold a megabyte. */
export type ListedRow = Omit<ItemRow, 'manifest' | 'permissions'>;

interface NewItem extends Pick<ItemRow, 'tenantId' | 'publisher' | 'publicKey' | 'signature' | 'status'> {
  manifest: { name: string; version: string; description: string };
  permissions: Permissions;
  archive: Uint8Array;
}

export function toRow({
  manifest,
  permissions,
  archive,
  ...rest
}: NewItem): Prisma.RegistryItemCreateManyInput {
  const { name, version, description } = manifest;
  return {
    ...rest,
    id: uuid(),
    name,
    nameKey: normalizeToolName(name),
    version,
    description: toStorableText(description),
    sha256: hash('sha256', archive),
    size: archive.length,
    archive: new Uint8Array(archive),
    manifest: JSON.stringify({ kind: 'skill', skill_id: name, ...manifest }),
    permissions: JSON.stringify(permissions),
  };
}

export function toMarketItem(row: ListedRow): MarketItem {
  const { id, name, version, description, publisher, downloads, status } = row;
  return {
    id,
    kind: 'skill',
    name,
    version,
    description,
    publisher,
    downloads,
    verified: row.tenantId === PLATFORM_TENANT,
    created_at: row.createdAt.toISOString(),
    status,
    visibility: status === 'approved' ? 'public' : 'private',
  };
}

export function toSignedItem(row: ItemRow): SignedItem {
  const { sha256 } = row;
  return {
    ...toMarketItem(row),
    manifest: parseStored(opaqueObject, row.manifest),
    publisher_pubkey: row.publicKey,
    sha256,
    size_bytes: row.size,
    signature_b64: row.signature,
    download_url: `${REGISTRY_PATH}/blobs/${sha256}`,
  };
}

export function toSubmission(row: ItemRow): Submission {
  return { ...toSignedItem(row), ...parseStored(permissionsSchema, row.permissions), notes: row.notes };
}
