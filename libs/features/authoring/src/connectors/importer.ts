import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { bundleReads, SkillStore, type SkillVersion } from '#execution/catalog';
import { OverrunError, runInThread, type JobFor } from '#platform/process';
import {
  Problem,
  type ImportPlan,
  type ImportRequest,
  type ImportResult,
  type Principal,
} from '#shared/contracts';
import { keepPins, type FullImportPlan, type planImport, type ServerPlan } from '#shared/formats';
import { Vault, type Secret } from '#security/vault';
import { Installer, toAuthor } from '../installer.js';

/** As many as a worker inspects at once for one tenant. */
const INSTALLS_AT_ONCE = 2;

const PLAN: JobFor<typeof planImport> = {
  module: 'dist/libs/shared/formats/src/mcp/import/plan.js',
  name: 'planImport',
  timeoutMs: 10_000,
};

type Outcome = ImportResult['items'][number];

interface SecretChange {
  name: string;
  /** When the import wrote it. */
  updatedAt: string;
  before?: Secret;
}

/** Installs the servers of an MCP client's file as connectors, with their credentials in the vault. */
@Injectable()
export class ConnectorImporter {
  constructor(
    private readonly installer: Installer,
    private readonly store: SkillStore,
    private readonly vault: Vault,
  ) {}

  async plan({ tenantId }: Principal, request: ImportRequest): Promise<ImportPlan> {
    const { items, ...rest } = await this.read(tenantId, request);
    return { ...rest, items: items.map(({ name, notes, error }) => ({ name, notes, error })) };
  }

  async import(principal: Principal, request: ImportRequest): Promise<ImportResult> {
    const { items, skipped } = await this.read(principal.tenantId, request);
    return {
      items: await pLimit(INSTALLS_AT_ONCE).map(items, (server) => this.importOne(principal, server)),
      skipped,
    };
  }

  private read(tenantId: string, request: ImportRequest): Promise<FullImportPlan> {
    return runInThread(PLAN, tenantId, request).catch((error: unknown) => {
      throw error instanceof OverrunError
        ? new Problem('too_large', 'The file is too large to read.')
        : error;
    });
  }

  private async importOne(principal: Principal, server: ServerPlan): Promise<Outcome> {
    const { name, notes, error } = server;
    if (error) return { name, status: 'failed', error, notes };
    try {
      const { changed, enabled, version } = await this.install(principal, server);
      const { tools, packageVersions: packages } = version.skill;
      const { warnings } = await this.installer.summarize(principal.tenantId, version);
      return { name, status: 'installed', notes, changed, tools: tools.length, packages, enabled, warnings };
    } catch (problem) {
      if (!(problem instanceof Problem)) throw problem;
      return { name, status: 'failed', error: problem.message, notes };
    }
  }

  private async install(
    principal: Principal,
    server: ServerPlan,
  ): Promise<{ changed: boolean; enabled: boolean; version: SkillVersion }> {
    const author = toAuthor(principal);
    const current = await this.store.current(author.tenantId, server.name);
    if (current && current.skill.format !== 'mcp')
      throw new Problem(
        'conflict',
        `${server.name} is the name of a skill that is not an MCP server. Rename the entry.`,
      );
    await this.installer.assertMayInstall(author);
    const changes: SecretChange[] = [];
    const planned = new Map(Object.entries(server.files).map(([path, text]) => [path, Buffer.from(text)]));
    try {
      // Secrets are stored first, since a server may need them to list its tools.
      for await (const change of this.storeSecrets(principal, server)) changes.push(change);
      const files = current
        ? await bundleReads.run(principal.tenantId, async () =>
            keepPins(planned, await this.store.files(current, principal.tenantId)),
          )
        : planned;
      const version = await this.installer.prepare(author, files, {
        pinned: true,
        pinsPackages: true,
      });
      const isNew = version.digest !== current?.digest;
      if (isNew) await this.installer.activate(author, version.digest);
      return { changed: changes.length > 0 || isNew, enabled: current?.enabled ?? true, version };
    } catch (error) {
      for (const change of changes) await this.undo(principal, change);
      throw error;
    }
  }

  private async *storeSecrets(principal: Principal, { secrets }: ServerPlan): AsyncGenerator<SecretChange> {
    for (const planned of secrets) {
      const stored = await this.vault.find(principal.tenantId, planned.name, null);
      // An admin may have bound a secret whose hosts the file does not say.
      const { hosts, expose } = planned.expose && stored ? stored : planned;
      const { name, value } = planned;
      if (isDeepStrictEqual([stored?.value, stored?.hosts, stored?.expose], [value, hosts, expose])) continue;
      const secret = { value, hosts, expose, inBody: stored?.inBody ?? false };
      const { updatedAt } = await this.vault.set(principal, name, secret);
      yield { name, updatedAt, before: stored };
    }
  }

  /** Leaves a secret that someone has set or removed since. */
  private async undo({ tenantId }: Principal, { name, updatedAt, before }: SecretChange): Promise<void> {
    if ((await this.vault.find(tenantId, name, null))?.updatedAt !== updatedAt) return;
    if (!before) return this.vault.restore(tenantId, name);
    const { value, hosts, expose, inBody } = before;
    await this.vault.restore(tenantId, name, { value, hosts, expose, inBody });
  }
}
