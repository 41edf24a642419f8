import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import pLimit from 'p-limit';
import { Catalog, SkillChanges, SkillStore, type Author } from '#execution/catalog';
import { Config } from '#platform/config';
import { PLATFORM_TENANT, normalizeToolName } from '#shared/contracts';
import { Database, type SkillSource } from '#platform/database';
import { isFolder } from '#shared/formats';
import { Lifecycle } from '#platform/process';
import { defaultTenantId } from '../default-tenant.js';
import { Installer } from '../installer.js';
import { FolderScan, type ScannedPath } from './folder-scan.js';

/** Polled, since change notices miss folders that do not exist yet and do not cross many mounts. */
const POLL_MS = 400;
/** A large collection is polled less often, so that scanning takes about a tenth of the time. */
const REST_PER_SCAN = 9;

interface Watch {
  author: Author;
  scan: FolderScan;
  /** The findings that the catalog last took in. */
  applied?: string;
}

const pickByPrecedence = (sources: SkillSource[]): Map<string, SkillSource> =>
  new Map(
    sources.flatMap((source) =>
      source.name && !source.shadowed ? [[normalizeToolName(source.name), source]] : [],
    ),
  );

/** A path that is broken or still loading keeps its last good version. The first skill with a given name wins. */
function toSources(tenantId: string, findings: ScannedPath[], before: SkillSource[]): SkillSource[] {
  const known = new Map(before.map((source) => [source.path, source]));
  const taken = new Set<string>();
  return findings.map(({ path, version, error }) => {
    const { name = null, digest = null } = version ?? known.get(path) ?? {};
    const shadowed = name !== null && taken.has(normalizeToolName(name));
    if (name) taken.add(normalizeToolName(name));
    return {
      tenantId,
      path,
      name,
      digest,
      shadowed,
      error: error ?? (version ? null : (known.get(path)?.error ?? null)),
    };
  });
}

/** Keeps the catalog in step with the watched folders: the shared ones, and those of the tenant `default`. */
@Injectable()
export class SkillFolders implements OnApplicationBootstrap {
  private readonly watches = new Map<string, Watch>();
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly config: Config,
    private readonly catalog: Catalog,
    private readonly database: Database,
    private readonly installer: Installer,
    private readonly lifecycle: Lifecycle,
    private readonly store: SkillStore,
    private readonly changes: SkillChanges,
  ) {}

  onApplicationBootstrap(): void {
    if (this.config.skillFolders.length + this.config.sharedSkillFolders.length === 0) return;
    this.lifecycle.every(POLL_MS, 'skill folders', async () => {
      const began = performance.now();
      const watches = await this.currentWatches();
      for (const { scan } of watches) await this.inTurn(() => scan.scan());
      const restMs = (performance.now() - began) * REST_PER_SCAN;
      for (const watch of watches) await this.inTurn(() => this.apply(watch));
      await sleep(restMs, undefined, { signal: this.lifecycle.stopping }).catch(() => undefined);
    });
  }

  /** The folders that this gateway watches for a tenant, as far as they exist. */
  async listFolders(tenantId: string): Promise<string[]> {
    const existing = [];
    for (const folder of await this.configuredFor(tenantId))
      if (await isFolder(folder)) existing.push(folder);
    return existing;
  }

  /** Scans a tenant's folders, and waits until their skills are live. */
  async reload(tenantId: string): Promise<void> {
    for (const watch of await this.currentWatches()) {
      const isOwn = watch.author.tenantId === tenantId;
      if (!isOwn && watch.author.tenantId !== PLATFORM_TENANT) continue;
      await this.inTurn(() => watch.scan.scan(isOwn));
      await watch.scan.settled();
      await this.inTurn(() => this.apply(watch, isOwn));
    }
    this.catalog.changed(tenantId);
  }

  private async configuredFor(tenantId: string): Promise<string[]> {
    if (tenantId === PLATFORM_TENANT) return this.config.sharedSkillFolders;
    return tenantId === (await defaultTenantId(this.database)) ? this.config.skillFolders : [];
  }

  private async currentWatches(): Promise<Watch[]> {
    const owners = [
      [PLATFORM_TENANT, this.config.sharedSkillFolders],
      [await defaultTenantId(this.database), this.config.skillFolders],
    ] as const;
    return owners.flatMap(([tenantId, folders]) => {
      if (!tenantId || folders.length === 0) return [];
      const author = { tenantId, actor: 'folder' };
      const watch = this.watches.get(tenantId) ?? {
        author,
        scan: new FolderScan(folders, this.config, (bundle) =>
          this.installer.prepare(author, bundle, { pinned: true }),
        ),
      };
      this.watches.set(tenantId, watch);
      return [watch];
    });
  }

  /** Only a change in the folders is applied, so an admin's rollback or upload stands until the files change again. */
  private async apply(watch: Watch, restoreRemoved = false): Promise<void> {
    const { author, scan } = watch;
    const { tenantId } = author;
    const findings = structuredClone(scan.findings);
    const state = JSON.stringify(findings);
    if (state === watch.applied && !restoreRemoved) return;

    const before = await this.database.inTenant(tenantId, (tx) => tx.skillSource.findMany());
    const sources = toSources(tenantId, findings, before);
    const [oldWinners, winners] = [pickByPrecedence(before), pickByPrecedence(sources)];
    const installed = new Map(
      (await this.store.list(tenantId)).map((row) => [normalizeToolName(row.name), row]),
    );
    for (const [key, { path, digest }] of winners) {
      const old = oldWinners.get(key);
      const isNew = old?.path !== path || old.digest !== digest || (restoreRemoved && !installed.has(key));
      if (digest && isNew) await this.installer.activate(author, digest, { path });
    }
    // A skill that was only moved is still loading at its new path, and would lose its settings.
    const isLoading = findings.some(({ version, error }) => !version && !error);
    for (const [key, { name, path, enabled }] of installed) {
      // A disabled skill stays, or it would be enabled again when a checkout replaces its files.
      if (path && enabled && !winners.has(key) && !isLoading) await this.changes.remove(author, name);
    }
    await this.database.inTenant(tenantId, async (tx) => {
      await tx.skillSource.deleteMany();
      await tx.skillSource.createMany({ data: sources, skipDuplicates: true });
    });
    this.catalog.changed(tenantId);
    watch.applied = state;
  }
}
