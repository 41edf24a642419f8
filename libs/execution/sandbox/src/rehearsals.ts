import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Config } from '#platform/config';
import { runPaced } from '#platform/process';
import { errorMessage, MIB, Problem, rehearsalSchema, type Rehearsal } from '#shared/contracts';
import type { Sandbox } from './sandbox.js';
import { Sandboxes, type SandboxSpec } from './sandboxes.js';
import { NetworkAccessFactory } from './network/network-access.js';

/** The share of the remaining time for the work. The rest is for finding the changes. */
const WORK_SHARE = 0.75;
/** The guest lists less than this, unless the work has tampered with it. */
const MAX_CHANGES_CHARS = MIB;

const changesSchema = rehearsalSchema
  .pick({ created: true, modified: true, deleted: true })
  .extend({ unlisted: z.int() });

/** Returns an exit code, if the work has an exit code. */
export type RehearsedWork = (sandbox: Sandbox) => Promise<number | null>;

export interface RehearsalRequest extends Pick<SandboxSpec, 'tenant' | 'user'> {
  signal: AbortSignal;
  timeoutMs: number;
}

/** Finds out what work would do, in a fresh sandbox with a copy of the workspace, no secrets and no web. */
@Injectable()
export class Rehearsals {
  constructor(
    private readonly config: Config,
    private readonly sandboxes: Sandboxes,
    private readonly networkFactory: NetworkAccessFactory,
  ) {}

  async run({ tenant, user, signal, timeoutMs }: RehearsalRequest, work: RehearsedWork): Promise<Rehearsal> {
    const { rehearsalBytes, rehearsalMs, sandboxMemoryBytes } = this.config;
    const deadline = performance.now() + timeoutMs;
    const network = this.networkFactory.open({ tenantId: tenant.id, policyHosts: [], signal });
    const doubts: string[] = [];
    const found: Omit<Rehearsal, 'hosts' | 'incomplete' | 'at'> = {
      created: [],
      modified: [],
      deleted: [],
      exitCode: null,
    };
    // The copy is held in memory, and must not take any from the work.
    const spec: SandboxSpec = {
      tenant,
      user,
      workspace: 'copy',
      limits: { memoryBytes: sandboxMemoryBytes + rehearsalBytes },
    };
    try {
      await this.sandboxes.use(spec, { signal, network }, async (sandbox) => {
        const { channel } = sandbox;
        if (!(await channel.request('rehearsal.copy', { max_bytes: rehearsalBytes }, z.boolean()))) {
          doubts.push(
            'The workspace could not be copied whole: it is too large, or has files that cannot be read.',
          );
        }
        const workMs = Math.min(rehearsalMs, (deadline - performance.now()) * WORK_SHARE);
        found.exitCode = await this.attempt(sandbox, work, Math.max(0, Math.round(workMs)), doubts);
        const { unlisted, ...changes } = await channel.request('rehearsal.changes', {}, changesSchema);
        if ((await runPaced(tenant.id, () => JSON.stringify(changes))).length > MAX_CHANGES_CHARS)
          throw new Problem('sandbox_failed', 'The sandbox listed too much.');
        Object.assign(found, changes);
        if (unlisted > 0) doubts.push(`${unlisted} more changes are not listed.`);
      });
    } catch (error) {
      if (!(error instanceof Problem) && !signal.aborted) throw error;
      doubts.push(`Its changes are unknown. ${errorMessage(error)}`);
    }
    const hosts = [...network.blocked.keys()];
    if (hosts.length > 0) doubts.push('Its web requests were refused, so the real run may do more.');
    return { ...found, hosts, incomplete: doubts.join(' ') || null, at: new Date().toISOString() };
  }

  /** Work that runs too long is killed, but the sandbox is kept so that the changes so far can be read. */
  private async attempt(
    sandbox: Sandbox,
    work: RehearsedWork,
    ms: number,
    doubts: string[],
  ): Promise<number | null> {
    const overdue = AbortSignal.timeout(ms);
    const interrupt = (): void => void sandbox.channel.requestVoid('interrupt').catch(() => undefined);
    overdue.addEventListener('abort', interrupt);
    try {
      const exitCode = await work(sandbox);
      if (!overdue.aborted) return exitCode;
      doubts.push(`It timed out after ${ms} ms, so the real run may do more.`);
    } catch (error) {
      if (!(error instanceof Problem) || sandbox.channel.closed.aborted) throw error;
      doubts.push(`It failed: ${error.message}`);
    } finally {
      overdue.removeEventListener('abort', interrupt);
    }
    return null;
  }
}
