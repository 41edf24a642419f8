import { buffer } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import { Blobs, type BlobInfo } from '#platform/storage';
import { readVersion, type NewVersion } from '#execution/catalog';
import { Problem, type Bundle, type Discovery, type Lane, type TestReport } from '#shared/contracts';
import { bundleDigest, pack, pinVersions } from '#shared/formats';
import { stringifyPaced } from '#platform/process';
import { WorkerRpc, type RpcMethod } from '#platform/redis';
import { WorkerRegistry } from '#platform/service';
import { describeSkillMethod, TEST_SKILL, type Inspection } from './rpc-methods.js';
import { checkSkill } from './install-checks.js';
import { putSkill, readSkill } from './skill-blobs.js';

/** Loads and tests a bundle without installing it. */
@Injectable()
export class Inspector {
  constructor(
    private readonly blobs: Blobs,
    private readonly rpc: WorkerRpc,
    private readonly registry: WorkerRegistry,
  ) {}

  /** The version that installing the bundle would make. Its code is loaded in a throwaway sandbox. */
  async inspect(tenantId: string, bundle: Bundle): Promise<NewVersion> {
    return this.complete(tenantId, await readVersion(tenantId, bundle));
  }

  /** Runs the bundle's own tests in a throwaway sandbox. */
  async test(tenantId: string, bundle: Bundle): Promise<TestReport> {
    return this.send(TEST_SKILL, 'sandbox', tenantId, await readVersion(tenantId, bundle));
  }

  /** With `pinsPackages`, a stdio MCP server's files name the exact versions that were installed. */
  async complete(tenantId: string, version: NewVersion, pinsPackages = false): Promise<NewVersion> {
    const { discovery } = version.skill;
    const asRead = async (...warnings: string[]): Promise<NewVersion> => ({
      ...version,
      skill: await checkSkill(tenantId, {
        ...version.skill,
        warnings: [...version.skill.warnings, ...warnings],
      }),
    });
    if (!discovery || (discovery.optional && !(await this.isServed(discovery)))) return asRead();
    return this.discover(tenantId, version, discovery, pinsPackages).catch((error: unknown) => {
      if (!discovery.optional || !(error instanceof Problem)) throw error;
      return asRead(`Its packages are not installed, and its programs not checked. ${error.message}`);
    });
  }

  private async isServed({ lane, binding }: Discovery): Promise<boolean> {
    const workers = await this.registry.workers();
    return workers.some(({ lanes, missing }) => lanes.includes(lane) && !missing[binding.runtime]);
  }

  private async discover(
    tenantId: string,
    version: NewVersion,
    discovery: Discovery,
    pinsPackages: boolean,
  ): Promise<NewVersion> {
    const found = await this.send(describeSkillMethod(discovery.lane), discovery.lane, tenantId, version);
    const dependencies = found.dependencies && (await this.take(tenantId, found.dependencies));
    const described = await readSkill(this.blobs, tenantId, found.skill).finally(() =>
      this.blobs.remove(tenantId, found.skill.id),
    );
    const skill = await checkSkill(tenantId, described);
    const files =
      pinsPackages && skill.packageVersions
        ? pinVersions(version.files, skill.packageVersions)
        : version.files;
    const digest = discovery.volatile
      ? bundleDigest(files, await stringifyPaced(tenantId, skill))
      : version.digest;
    return { digest, skill, files, dependencies };
  }

  private async send<Output>(
    method: RpcMethod<Inspection, Output>,
    lane: Lane,
    tenantId: string,
    { skill, files }: NewVersion,
  ): Promise<Output> {
    if (!(await this.registry.workers()).some(({ lanes }) => lanes.includes(lane))) {
      const code = lane === 'sandbox' ? 'sandbox_unavailable' : 'unavailable';
      throw new Problem(
        code,
        `Loading this skill needs a worker that serves the ${lane} lane, and none does.`,
      );
    }
    const archive = await this.blobs.put(tenantId, { name: 'The packed skill' }, await pack(files));
    let skillBlob;
    try {
      skillBlob = await putSkill(this.blobs, tenantId, skill);
      return await this.rpc.request(method, { tenantId, skill: skillBlob, archive });
    } finally {
      await this.blobs.remove(tenantId, archive.id);
      if (skillBlob) await this.blobs.remove(tenantId, skillBlob.id);
    }
  }

  private async take(tenantId: string, blob: BlobInfo): Promise<Uint8Array> {
    const bytes = await buffer(this.blobs.read(tenantId, blob));
    await this.blobs.remove(tenantId, blob.id);
    return bytes;
  }
}
