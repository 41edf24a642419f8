import { buffer } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import type { CandidateSkill } from '#execution/calls';
import { Config } from '#platform/config';
import { Problem, type Bundle } from '#shared/contracts';
import { badFile, needsNpm, findRequirementsFile } from '#shared/formats';
import {
  Output,
  SANDBOX_FILES_DIR,
  Sandboxes,
  NetworkAccessFactory,
  type ProcessSpec,
  type Sandbox,
} from '#execution/sandbox';
import { DEPENDENCY_ARCHIVE, DEPENDENCY_FOLDERS, copySkill, SKILL_DIR, SKILL_ENVIRONMENT } from './layout.js';

const LOG_TAIL_CHARS = 1500;

interface Step extends ProcessSpec {
  /** The file that lists the dependencies. */
  file: string;
}

/** Installs a skill's Python and npm dependencies in a throwaway sandbox, through the gate and with no secrets. */
@Injectable()
export class Dependencies {
  constructor(
    private readonly config: Config,
    private readonly sandboxes: Sandboxes,
    private readonly networkFactory: NetworkAccessFactory,
  ) {}

  /**
   * Gives an archive for `copySkill`, or nothing if the skill lists no dependencies. `finish` works in the
   * sandbox last, and says whether it installed more.
   */
  async install(
    { tenant, files, signal }: CandidateSkill,
    finish?: (sandbox: Sandbox) => Promise<boolean>,
  ): Promise<Uint8Array | undefined> {
    const steps = this.stepsFor(files);
    if (steps.length === 0 && !finish) return undefined;
    const output = new Output(this.config.sandboxOutputBytes);
    const network = this.networkFactory.open({ tenantId: tenant.id, signal });
    return this.sandboxes.use({ tenant, user: null }, { signal, output, network }, async (sandbox) => {
      await copySkill(tenant.id, sandbox, files);
      for (const { file, argv, env } of steps) {
        if ((await sandbox.run({ argv, cwd: SKILL_DIR, env: { ...SKILL_ENVIRONMENT, ...env } })) === 0)
          continue;
        const blocked = [...network.blocked.values()].map(({ message }) => message);
        const log = output.text.slice(-LOG_TAIL_CHARS).trim();
        const cause = ['its dependencies could not be installed.', ...blocked, log].join('\n');
        throw network.hasMetOutage
          ? new Problem('upstream_failed', `${file}: ${cause}`)
          : badFile(file, cause);
      }
      const hasMore = await finish?.(sandbox);
      return steps.length > 0 || hasMore ? this.archive(sandbox) : undefined;
    });
  }

  private stepsFor(files: Bundle): Step[] {
    const { pythonIndexUrl, npmRegistryUrl } = this.config;
    const steps: Step[] = [];
    const list = findRequirementsFile(files)?.path;
    if (list) {
      const argv = ['python3', '-P', '-m', 'skill_host.requirements', list];
      steps.push({ file: list, argv, env: pythonIndexUrl ? { PIP_INDEX_URL: pythonIndexUrl } : {} });
    }
    if (needsNpm(files)) {
      const argv = ['npm', 'install', '--omit=dev', '--no-audit', '--no-fund', '--fetch-retries=0'];
      steps.push({
        file: 'package.json',
        argv,
        env: npmRegistryUrl ? { NPM_CONFIG_REGISTRY: npmRegistryUrl } : {},
      });
    }
    return steps;
  }

  private async archive(sandbox: Sandbox): Promise<Uint8Array> {
    const { maxFileBytes } = this.config;
    const argv = [
      'tar',
      '--ignore-failed-read',
      '-czf',
      DEPENDENCY_ARCHIVE,
      ...Object.values(DEPENDENCY_FOLDERS),
    ];
    if ((await sandbox.run({ argv, cwd: SANDBOX_FILES_DIR })) !== 0) {
      const message = `Packed, the skill's dependencies are over the limit of ${maxFileBytes} bytes. Put large ones in the sandbox image.`;
      throw new Problem('too_large', message);
    }
    return buffer(sandbox.folder(SANDBOX_FILES_DIR).read(DEPENDENCY_ARCHIVE, maxFileBytes));
  }
}
