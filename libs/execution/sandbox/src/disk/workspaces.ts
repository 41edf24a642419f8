import { Injectable } from '@nestjs/common';
import { Config } from '#platform/config';
import { MIB, Problem } from '#shared/contracts';
import { log } from '#platform/telemetry';
import { fileListSchema } from '../files.js';
import type { Sandbox } from '../sandbox.js';
import type { SandboxSpec } from '../sandboxes.js';
import type { Reading } from './meter.js';
import { MeteredWorkspace } from './metered-workspace.js';
import { WorkspaceSizes, type RecordedSizes } from './workspace-sizes.js';

/** How often a running call records its workspace's size and reads the sizes of the tenant's other workspaces. */
const SHARE_MS = 250;
/** Each call in a full workspace can add a little before it is stopped. This far past the limit, no call can write. */
const MAX_EXCESS_BYTES = 64 * MIB;
/** A sandbox that holds more in unlinked files is not kept warm, since only its own meter sees them. */
const MAX_IDLE_UNLINKED_BYTES = MIB;

const UNSTOPPABLE = 'A program ran on while the sandbox was paused to measure its workspace, and was killed.';

/** The sandbox that shell, Python and file transfers share. */
export const WORKSPACE_SANDBOX_SPEC = { reuseKey: 'workspace', workspace: 'mounted' } as const;

/** Holds workspaces to their limits, and finds the files that work left in /data/out. */
@Injectable()
export class Workspaces {
  constructor(
    private readonly config: Config,
    private readonly sizes: WorkspaceSizes,
  ) {}

  /** Rejects with `workspace_full` if the work grows the workspace past its limit. */
  async within<Result>(
    { tenant, user, privateWorkspace }: Pick<SandboxSpec, 'tenant' | 'user' | 'privateWorkspace'>,
    sandbox: Sandbox,
    work: (workspace: MeteredWorkspace) => Promise<Result>,
  ): Promise<Result> {
    const { channel, meter } = sandbox;
    if (!meter) throw new Error('The sandbox has no workspace mounted.');
    const owner = { tenantId: tenant.id, user, privateWorkspace };
    const { workspaceBytes = this.config.maxWorkspaceBytes, diskBytes = this.config.maxDiskBytes } =
      tenant.limits;
    const room = ({ others, heldElsewhere }: RecordedSizes): number =>
      Math.min(workspaceBytes, diskBytes - others) - heldElsewhere;
    await this.sizes.track(owner, sandbox);
    let recorded = await this.sizes.get(sandbox);
    const limit = Math.max(0, room(recorded));
    meter.onUnstoppable = () => void sandbox.destroy(new Problem('sandbox_failed', UNSTOPPABLE));
    const prepared = channel.requestVoid('workspace.begin');
    // Preparing may make /data/out, which in a full workspace must not count as growth.
    if (recorded.own + MIB > limit) await prepared;
    const [first] = await Promise.all([meter.begin(limit), prepared]);
    const workspace = new MeteredWorkspace(sandbox, meter, limit, first.bytes);
    const isOverfull = first.isTooDeep || first.bytes - room(recorded) > MAX_EXCESS_BYTES;
    sandbox.overLimitError = isOverfull ? workspace.createFullError() : undefined;
    meter.onFull = (reading) => void sandbox.destroy(workspace.createFullError(reading));

    let sharedBytes: number | undefined;
    const share = async (reading: Reading, { mayBeOld = false } = {}): Promise<void> => {
      workspace.noteSize(reading.bytes);
      try {
        // Between walks the meter repeats its reading, which must not undo growth that another sandbox recorded.
        if (!mayBeOld || reading.bytes !== sharedBytes || reading.bytes > recorded.own)
          await this.sizes.recordIfChanged(sandbox, reading, recorded.own);
        sharedBytes = reading.bytes;
        recorded = await this.sizes.get(sandbox);
        workspace.limit = Math.max(0, room(recorded));
      } catch (err) {
        log.warn({ err, tenantId: tenant.id }, 'workspace size not recorded');
      }
    };
    const stopSharing = repeat(SHARE_MS, async () =>
      share(await meter.watch(workspace.ceiling), { mayBeOld: true }),
    );
    const outcome = Promise.try(work, workspace).finally(stopSharing);
    await outcome.catch(() => undefined);
    // A sandbox that was destroyed gives no reading; `WorkspaceSizes` measures its workspace.
    if (channel.closed.aborted) await outcome;
    const [last, written] = await Promise.all([
      meter.endUse(),
      channel.request('workspace.written', {}, fileListSchema),
    ]);
    const { ceiling } = workspace;
    workspace.written = written;
    sandbox.mayBeKept &&= last.unlinkedBytes <= MAX_IDLE_UNLINKED_BYTES;
    const kept = sandbox.mayBeKept
      ? last
      : { ...last, bytes: last.bytes - last.unlinkedBytes, unlinkedBytes: 0 };
    await share(kept);
    let idleBytes = last.bytes;
    meter.onIdleReading = (reading) => {
      idleBytes = Math.min(idleBytes, reading.bytes);
      if (reading.unlinkedBytes > MAX_IDLE_UNLINKED_BYTES) void sandbox.destroy();
      else
        void share(reading)
          .then(() => meter.watchIdle(Math.max(workspace.ceiling, idleBytes)))
          .catch(() => undefined);
    };
    channel.closed.throwIfAborted();
    if (last.bytes > ceiling || kept.bytes > workspace.ceiling || (last.isTooDeep && !first.isTooDeep))
      throw workspace.createFullError(last);
    return outcome;
  }
}

/** Runs a step after each pause, until the step fails or the returned function is called. */
function repeat(pauseMs: number, step: () => Promise<void>): () => Promise<void> {
  let isStopped = false;
  let running: Promise<void> | undefined;
  const timer = setTimeout(() => {
    running = step().then(
      () => {
        if (!isStopped) timer.refresh();
      },
      () => undefined,
    );
  }, pauseMs);
  return async () => {
    isStopped = true;
    clearTimeout(timer);
    await running;
  };
}
