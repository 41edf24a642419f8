import { Injectable } from '@nestjs/common';
import {
  compareVersions,
  digestSchema,
  idSchema,
  notFound,
  toStorableText,
  normalizeToolName,
  type MarketCatalogQuery,
  type MarketCatalog,
  type SignedItem,
} from '#shared/contracts';
import { readInParts, Database, type Prisma } from '#platform/database';
import { ExampleSeeder } from './examples.js';
import type { Registry } from './registry.js';
import { toMarketItem, toSignedItem, type ListedRow } from './rows.js';

type Release = Pick<SignedItem, 'publisher' | 'version' | 'sha256'>;

const findHighestVersion = (rows: ListedRow[]): ListedRow | undefined =>
  rows.toSorted((a, b) => compareVersions(a.version, b.version)).at(-1);

/** The approved items of every tenant. */
@Injectable()
export class BuiltinRegistry implements Registry {
  readonly source = 'built-in';

  constructor(
    private readonly database: Database,
    private readonly examples: ExampleSeeder,
  ) {}

  /** Each name once, at its highest version. */
  async catalog({ kind = 'skill', q, sort, limit, offset }: MarketCatalogQuery): Promise<MarketCatalog> {
    const words = normalizeToolName(q).toLowerCase().split(/\s+/);
    const byName = Map.groupBy(kind === 'skill' ? await this.approved({}) : [], ({ nameKey }) => nameKey);
    const items = [...byName.values()]
      .flatMap((versions) => {
        const row = findHighestVersion(versions);
        return row ? { ...row, downloads: versions.reduce((sum, { downloads }) => sum + downloads, 0) } : [];
      })
      .filter(({ name, description }) =>
        words.every((word) => normalizeToolName(`${name} ${description}`).toLowerCase().includes(word)),
      )
      .sort((a, b) => (sort === 'popular' && b.downloads - a.downloads) || b.id.localeCompare(a.id));
    return {
      items: items.slice(offset, offset + limit).map(toMarketItem),
      total: items.length,
    };
  }

  async item(ref: string, version?: string): Promise<SignedItem> {
    const where = idSchema.safeParse(ref).success
      ? { id: ref }
      : { nameKey: normalizeToolName(toStorableText(ref)) };
    const highest = findHighestVersion(await this.approved({ ...where, ...(version && { version }) }));
    const row =
      highest &&
      (await this.database.allTenants.prisma.registryItem.findFirst({
        where: { tenantId: highest.tenantId, id: highest.id, status: 'approved' },
        omit: { archive: true },
      }));
    if (!row) throw notFound('item in the registry');
    return toSignedItem(row);
  }

  async download({ sha256 }: Pick<SignedItem, 'sha256'>, purpose: 'look' | 'install'): Promise<Uint8Array> {
    const { prisma } = this.database.allTenants;
    const where = { sha256, status: 'approved' };
    const archive =
      digestSchema.safeParse(sha256).success &&
      (await readInParts(
        (start, length) => prisma.$queryRaw`
        SELECT encode(substring(archive FROM ${start}::int FOR ${length}::int), 'base64') AS base64
        FROM registry_items WHERE sha256 = ${sha256} AND status = 'approved' LIMIT 1`,
      ));
    if (!archive) throw notFound('bundle');
    if (purpose === 'install')
      await prisma.registryItem.updateMany({ where, data: { downloads: { increment: 1 } } });
    return archive;
  }

  /** Those of the releases that the operator has taken back. */
  async findWithdrawn<Item extends Release>(releases: Item[]): Promise<Item[]> {
    const rows = await this.database.allTenants.prisma.registryItem.findMany({
      where: {
        sha256: { in: releases.map(({ sha256 }) => sha256) },
        status: { in: ['quarantined', 'rejected'] },
      },
      select: { publisher: true, version: true, sha256: true },
    });
    return releases.filter(({ publisher, version, sha256 }) =>
      rows.some((row) => row.sha256 === sha256 && row.version === version && row.publisher === publisher),
    );
  }

  private async approved(where: Prisma.RegistryItemWhereInput): Promise<ListedRow[]> {
    await this.examples.ensureSeeded();
    return this.database.allTenants.prisma.registryItem.findMany({
      where: { ...where, status: 'approved' },
      omit: { archive: true, manifest: true, permissions: true },
    });
  }
}
