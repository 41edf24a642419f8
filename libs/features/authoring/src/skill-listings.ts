import { Injectable } from '@nestjs/common';
import { Catalog, maskForReaders, SkillStore } from '#execution/catalog';
import {
  MIB,
  notFound,
  PLATFORM_TENANT,
  normalizeToolName,
  publicName,
  paginate,
  type Bundle,
  type Page,
  type PageQuery,
  type SkillDetail,
  type SkillList,
  type SkillListing,
  type SkillVersionInfo,
} from '#shared/contracts';
import { Database, pageReads } from '#platform/database';
import { runPaced } from '#platform/process';
import { Vault } from '#security/vault';
import { Installer } from './installer.js';
import { findUnusableSecrets } from './unusable-secrets.js';

const MAX_PAGE_CHARS = 32 * MIB;

type Listings = Omit<SkillList, 'folders'>;

/** Lists a tenant's skills with their status, versions and files. */
@Injectable()
export class SkillListings {
  constructor(
    private readonly catalog: Catalog,
    private readonly database: Database,
    private readonly installer: Installer,
    private readonly store: SkillStore,
    private readonly vault: Vault,
  ) {}

  /** The tenant's own skills come before shared skills. A page of large skills ends early. */
  list(tenantId: string, query: PageQuery): Promise<Listings> {
    return pageReads.run(tenantId, () =>
      this.describe(tenantId, (rows) => paginate(rows, query), Number(query.cursor ?? 0)),
    );
  }

  /** The skills of that name: the tenant's own first, then the shared skill. */
  findByName(tenantId: string, name: string): Promise<Listings> {
    return pageReads.run(tenantId, () =>
      this.describe(tenantId, (rows) => ({
        items: rows.filter((row) => normalizeToolName(row.name) === normalizeToolName(name)),
        nextCursor: null,
      })),
    );
  }

  async get(tenantId: string, name: string): Promise<SkillDetail> {
    const [listing] = (await this.findByName(tenantId, name)).items;
    if (!listing) throw notFound('skill');
    const { skill } = await this.catalog.versionFor(
      tenantId,
      listing.shared ? PLATFORM_TENANT : tenantId,
      listing.digest,
    );
    const schemas = skill.tools.map((tool) => [publicName(skill, tool), tool.inputSchema] as const);
    return { ...listing, inputSchemas: Object.fromEntries(schemas) };
  }

  async versions(tenantId: string, name: string): Promise<SkillVersionInfo[]> {
    return this.store.versions(await this.findOwner(tenantId, name), name, tenantId);
  }

  async files(tenantId: string, name: string, digest: string): Promise<Bundle> {
    const version = await this.catalog.versionFor(tenantId, await this.findOwner(tenantId, name), digest);
    if (normalizeToolName(version.skill.name) !== normalizeToolName(name)) throw notFound('skill version');
    return maskForReaders(tenantId, version.skill, await this.store.files(version, tenantId));
  }

  private async findOwner(tenantId: string, name: string): Promise<string> {
    return (await this.get(tenantId, name)).shared ? PLATFORM_TENANT : tenantId;
  }

  private async describe(
    tenantId: string,
    choose: <Row extends { name: string }>(rows: Row[]) => Page<Row>,
    start = 0,
  ): Promise<Listings> {
    const isOperator = tenantId === PLATFORM_TENANT;
    const [own, shared, sources, sharedCrons, index] = await Promise.all([
      this.store.list(tenantId),
      isOperator ? [] : this.store.listShared(tenantId),
      this.database.inTenant(tenantId, (tx) => tx.skillSource.findMany({ orderBy: { path: 'asc' } })),
      this.database.inTenant(tenantId, (tx) => tx.sharedSkillCrons.findMany()),
      this.catalog.forTenant(tenantId),
    ]);
    const enabledNames = (rows: typeof own): Set<string> =>
      new Set(rows.filter(({ enabled }) => enabled).map(({ name }) => normalizeToolName(name)));
    const [ownNames, sharedNames] = [enabledNames(own), enabledNames(shared)];
    const sourcesByName = Map.groupBy(sources, ({ name }) => normalizeToolName(name ?? ''));

    const page = choose([...own, ...shared]);
    const skills = page.items.map(({ skill }) => skill);
    const declaredNames = skills.flatMap(({ secrets }) => secrets.map(({ name }) => name));
    const setSecrets = await this.vault.listNames(tenantId, declaredNames);
    const unusable = await findUnusableSecrets(this.vault, tenantId, skills, setSecrets);
    const describeRow = async (row: (typeof own)[number]): Promise<SkillListing> => {
      const { skill, enabled, repeatable } = row;
      const isOwn = row.owner === tenantId;
      const key = normalizeToolName(skill.name);
      const found = (isOwn && sourcesByName.get(key)) || [];
      const summary = await this.installer.summarize(tenantId, row);
      const shadowed = !isOwn && ownNames.has(key);
      const isLive = enabled && !shadowed;
      const hides = (kind: 'folder' | 'shared' | 'builtin', names: string[]): SkillListing['shadows'] =>
        isLive ? names.map((name) => ({ kind, name })) : [];
      return {
        ...summary,
        tools: summary.tools.map((tool) => ({
          ...tool,
          tier: (isLive && index.find(tool.name)?.tier) || tool.tier,
        })),
        brand: skill.brand ?? null,
        categories: skill.categories ?? [],
        triggerPhrases: skill.triggerPhrases ?? [],
        permissions: skill.permissions ?? [],
        shared: row.owner === PLATFORM_TENANT,
        path: isOwn ? row.path : null,
        enabled,
        repeatable,
        confined: skill.onlyHosts !== undefined,
        crons: (skill.crons ?? []).map(({ id, schedule }) => ({ id, schedule })),
        schedules: isOwn ? !isOperator : sharedCrons.some(({ name }) => name === row.name),
        shadowed,
        shadows: [
          ...hides(
            'folder',
            found.map(({ path }) => path).filter((path) => path !== row.path),
          ),
          ...hides('shared', isOwn && sharedNames.has(key) ? [skill.name] : []),
          ...hides(
            'builtin',
            summary.tools.flatMap(({ name }) => this.catalog.builtin(normalizeToolName(name))?.id ?? []),
          ),
        ],
        // The operator holds no secrets: each tenant sets its own for a shared skill.
        missingSecrets: skill.secrets
          .filter(({ name, optional }) => !isOperator && !optional && !setSecrets.has(name))
          .map(({ name }) => name),
        unusableSecrets: skill.secrets.flatMap((declared) => {
          const reason = unusable.get(declared);
          return reason ? { name: declared.name, reason } : [];
        }),
        error: found.find(({ path }) => path === row.path)?.error ?? null,
        updatedAt: row.updatedAt.toISOString(),
      };
    };
    const items = [];
    let chars = 0;
    for (const row of page.items) {
      if (chars > MAX_PAGE_CHARS) break;
      const listing = await describeRow(row);
      items.push(listing);
      chars += await runPaced(tenantId, () => JSON.stringify(listing).length);
    }
    return {
      items,
      nextCursor: items.length < page.items.length ? String(start + items.length) : page.nextCursor,
      broken: sources.flatMap(({ path, error }) => (error ? [{ path, error }] : [])),
    };
  }
}
