import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import { Blobs, type BlobInfo } from '#platform/storage';
import type { ReplyMemory } from '#platform/egress';
import { Calls, type RunningCall } from '#execution/calls';
import { MIB, notFound, Problem, type Principal } from '#shared/contracts';
import { RunEngine } from '#features/runs';
import { assertUnmasked, assertWhole, isCutArtifact, WorkspaceFiles } from '#execution/runtimes';
import type { OutgoingMail } from './smtp.js';

const MAX_TOTAL_BYTES = 25 * MIB;
const ARTIFACT = /(?:^|\/artifacts\/)([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i;

type Caller = Pick<RunningCall, 'tenant' | 'keyId' | 'user' | 'maxFileBytes'>;

/** A call may attach only what its key could read for itself. */
@Injectable()
export class Attachments {
  constructor(
    private readonly engine: RunEngine,
    private readonly files: WorkspaceFiles,
    private readonly blobs: Blobs,
    private readonly calls: Calls,
  ) {}

  /** Each source is a workspace path, or an artifact's id or address. */
  async load(call: Caller, sources: string[], memory: ReplyMemory): Promise<OutgoingMail['attachments']> {
    const attachments = [];
    let room = MAX_TOTAL_BYTES;
    for (const source of sources) {
      const principal = await this.engine.loadPrincipal(call);
      const id = ARTIFACT.exec(source)?.[1];
      const blob = id
        ? await this.findArtifact(principal, call, id)
        : await this.files.copyOut(principal, { path: source, user: call.user ?? undefined });
      try {
        if ((room -= blob.size) < 0)
          throw new Problem('too_large', `Attachments may take ${MAX_TOTAL_BYTES / MIB} MiB in all.`);
        await memory.add(blob.size);
        const content = await buffer(this.blobs.read(principal.tenantId, blob));
        attachments.push({ filename: posix.basename(blob.name), contentType: blob.contentType, content });
      } finally {
        if (!id) await this.blobs.remove(principal.tenantId, blob.id);
      }
    }
    return attachments;
  }

  private async findArtifact(
    principal: Principal,
    { user, maxFileBytes }: Caller,
    id: string,
  ): Promise<BlobInfo> {
    const blob = await this.blobs.describe(principal.tenantId, id);
    const earlier = blob.callId && (await this.calls.get(principal, blob.callId));
    if (!earlier || earlier.user !== user) throw notFound('artifact');
    assertUnmasked(blob);
    assertWhole({ name: blob.name, isCut: isCutArtifact(blob, earlier, maxFileBytes) });
    return blob;
  }
}
