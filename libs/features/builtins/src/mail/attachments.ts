import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import { Blobs } from '#platform/storage';
import type { ReplyMemory } from '#platform/egress';
import { Calls, type RunningCall } from '#execution/calls';
import { MIB, notFound, Problem, type Principal } from '#shared/contracts';
import { RunEngine } from '#features/runs';
import { CallFiles, toSentFile, WorkspaceFiles, type OpenFile } from '#execution/runtimes';
import type { OutgoingMail } from './smtp.js';

const MAX_TOTAL_BYTES = 25 * MIB;
const ARTIFACT = /(?:^|\/artifacts\/)([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i;

type Caller = Pick<RunningCall, 'id' | 'tenant' | 'keyId' | 'user' | 'maxFileBytes'>;

/** A call may attach only what its key could read for itself. */
@Injectable()
export class Attachments {
  constructor(
    private readonly engine: RunEngine,
    private readonly workspace: WorkspaceFiles,
    private readonly files: CallFiles,
    private readonly blobs: Blobs,
    private readonly calls: Calls,
  ) {}

  /** Each source is a workspace path, or an artifact's id or address. */
  async load(call: Caller, sources: string[], memory: ReplyMemory): Promise<OutgoingMail['attachments']> {
    const attachments: OutgoingMail['attachments'] = [];
    let room = MAX_TOTAL_BYTES;
    const attach = async ({ name, contentType, size, read }: OpenFile): Promise<void> => {
      if ((room -= size) < 0)
        throw new Problem('too_large', `Attachments may take ${MAX_TOTAL_BYTES / MIB} MiB in all.`);
      await memory.add(size);
      attachments.push({
        filename: posix.basename(name),
        contentType,
        content: await buffer(Readable.from(read())),
      });
    };
    for (const source of sources) {
      const principal = await this.engine.loadPrincipal(call);
      const id = ARTIFACT.exec(source)?.[1];
      if (id) await attach(await this.findArtifact(principal, call, id));
      else {
        const address = { path: source, user: call.user ?? undefined, callId: call.id };
        const copy = await this.workspace.copyOut(principal, address);
        await attach({ ...copy, read: () => this.blobs.read(principal.tenantId, copy) }).finally(() =>
          this.blobs.remove(principal.tenantId, copy.id),
        );
      }
    }
    return attachments;
  }

  private async findArtifact(principal: Principal, call: Caller, id: string): Promise<OpenFile> {
    const blob = await this.blobs.describe(principal.tenantId, id);
    const earlier = blob.callId && (await this.calls.get(principal, blob.callId));
    if (!earlier || earlier.user !== call.user) throw notFound('artifact');
    return toSentFile(this.files.openArtifact(call, blob, earlier));
  }
}
