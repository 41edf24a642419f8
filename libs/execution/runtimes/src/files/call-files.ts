import { posix } from 'node:path';
import { Injectable, Module } from '@nestjs/common';
import mime from 'mime';
import { StorageModule, Blobs, type BlobInfo, type StoredBlob } from '#platform/storage';
import { Calls, CallsModule, type RunningCall } from '#execution/calls';
import { idSchema, notFound, Problem, type Call, type FileInfo, type Principal } from '#shared/contracts';
import { findOverflow } from '#shared/dialects';
import type { Upload } from '#platform/egress';
import { IdentityModule, Keys } from '#security/identity';
import { GET_FILE } from '#execution/sandbox';
import type { FileArgument } from './file-argument.js';
import { withoutStatusLine } from './status-line.js';
import { WorkspaceFiles, WorkspaceFilesModule } from './workspace-files.js';

type Caller = Pick<RunningCall, 'id' | 'tenant' | 'keyId' | 'user' | 'restartClock' | 'maxFileBytes'>;

export interface OpenFile extends Upload {
  name: string;
  contentType: string;
  /** The stored blob, unless the file is in memory. */
  blob?: BlobInfo;
  /** The call whose output this file is. */
  outputOf?: Call;
  /** The policy has masked some of its content. */
  redacted?: boolean;
  /** It holds only part of what its call produced. */
  isCut?: boolean;
}
export type FileOpener = (file: FileArgument) => Promise<OpenFile>;

const OCTET_STREAM = 'application/octet-stream';
/** Text that is cut at the size limit ends before a character that would not fit. */
const MAX_CHARACTER_BYTES = 4;

/** An id alone, or at the end of an artifact's address. */
const parseId = (text: string): string | undefined => idSchema.safeParse(text.trim().split('/').at(-1)).data;

/** A masked file would be sent or saved as if it were the original. */
export function assertUnmasked({ name, redacted }: Pick<OpenFile, 'name' | 'redacted'>): void {
  if (redacted)
    throw new Problem(
      'artifact_redacted',
      `The policy has redacted ${name}, so it can be read but not used as a file.`,
    );
}

/** Whether an artifact holds only part of what its call produced. */
function isCutArtifact(blob: BlobInfo, earlier: Call, maxFileBytes: number): boolean {
  return (
    (findOverflow(earlier).text?.id === blob.id && earlier.incomplete === true) ||
    (earlier.truncated && blob.size > maxFileBytes - MAX_CHARACTER_BYTES)
  );
}

/** An artifact as it is sent to another service. */
export function toSentFile(file: OpenFile): OpenFile {
  const { name, isCut } = file;
  if (isCut)
    throw new Problem('too_large', `${name} holds only part of a result, so it cannot be sent as a file.`);
  return toPassedOn(file);
}

/** The files that a running call may use: the user's workspace, and artifacts of the same key and user. */
@Injectable()
export class CallFiles {
  constructor(
    private readonly keys: Keys,
    private readonly calls: Calls,
    private readonly blobs: Blobs,
    private readonly workspace: WorkspaceFiles,
  ) {}

  /** Lends `work` a way to open file arguments. Each can be read any number of times until `work` ends. */
  async using<Result>(call: Caller, work: (open: FileOpener) => Promise<Result>): Promise<Result> {
    const copies: BlobInfo[] = [];
    const open: FileOpener = async (file) => {
      if (file.source === 'bytes')
        return describe(file, { size: file.bytes.length, read: () => [file.bytes] });
      if (file.source === 'artifact') {
        const found = await this.findArtifact(call, file.id);
        if (!found) throw notFound('artifact');
        return describe(file, toSentFile(found));
      }
      const address = { path: file.path, user: call.user ?? undefined, callId: call.id };
      // Starting a sandbox and copying from it are not the request's own time.
      call.restartClock(GET_FILE.timeoutMs);
      const copy = await this.workspace.copyOut(await this.principal(call), address);
      copies.push(copy);
      call.restartClock();
      return describe(file, this.openBlob(call, copy));
    };
    try {
      return await work(open);
    } finally {
      // A copy that cannot be removed now expires, and must not fail a request that was sent.
      await Promise.allSettled(copies.map(({ id }) => this.blobs.remove(call.tenant.id, id)));
    }
  }

  async findArtifact(call: Caller, given: string): Promise<OpenFile | undefined> {
    const id = parseId(given);
    const blob = id && (await this.blobs.find(call.tenant.id, id));
    const earlier = blob && blob.callId && (await this.findCall(call, blob.callId));
    return earlier ? this.openArtifact(call, blob, earlier) : undefined;
  }

  /** For a blob of `earlier`, a call that the caller has been shown to be allowed to read. */
  openArtifact(call: Pick<Caller, 'tenant' | 'maxFileBytes'>, blob: StoredBlob, earlier: Call): OpenFile {
    const isOutput = findOverflow(earlier).text?.id === blob.id;
    return {
      ...this.openBlob(call, blob),
      redacted: blob.redacted,
      isCut: isCutArtifact(blob, earlier, call.maxFileBytes),
      ...(isOutput && { outputOf: earlier }),
    };
  }

  async findCall(call: Caller, given: string): Promise<Call | undefined> {
    const id = parseId(given);
    if (!id) return undefined;
    const found = await this.calls.get(await this.principal(call), id).catch((error: unknown) => {
      if (!(error instanceof Problem && error.code === 'not_found')) throw error;
    });
    return found?.keyId === call.keyId && found.user === call.user ? found : undefined;
  }

  /** Copies a file into the workspace. A path that ends in `/` is a folder, in which the file keeps its name. */
  async save(call: Caller, given: OpenFile, target: string): Promise<FileInfo> {
    const file = toPassedOn(given);
    const path = target.endsWith('/') ? target + posix.basename(file.name) : target;
    const address = { path, user: call.user ?? undefined, callId: call.id };
    const principal = await this.principal(call);
    return file.blob
      ? this.workspace.copyIn(principal, address, file.blob)
      : this.workspace.put(principal, address, file.read());
  }

  private openBlob({ tenant }: Pick<Caller, 'tenant'>, blob: BlobInfo): OpenFile {
    const { name, contentType, size } = blob;
    return { name, contentType, size, blob, read: () => this.blobs.read(tenant.id, blob) };
  }

  private principal({ tenant, keyId }: Caller): Promise<Principal> {
    return this.keys.getCurrent(tenant.id, keyId);
  }
}

/** A file as it is saved or sent. */
function toPassedOn(file: OpenFile): OpenFile {
  assertUnmasked(file);
  const { name, contentType, outputOf } = file;
  return outputOf ? { name, contentType, ...withoutStatusLine(outputOf, file) } : file;
}

/** The name and type that the caller gave go before the file's own. */
function describe(file: FileArgument, content: Upload & Partial<OpenFile>): OpenFile {
  const name = file.filename ?? posix.basename(content.name ?? file.field);
  const ownType = content.contentType === OCTET_STREAM ? undefined : content.contentType;
  const guessed = file.filename === undefined ? null : mime.getType(name);
  return { ...content, name, contentType: file.contentType ?? ownType ?? guessed ?? OCTET_STREAM };
}

@Module({
  imports: [StorageModule, CallsModule, IdentityModule, WorkspaceFilesModule],
  providers: [CallFiles],
  exports: [CallFiles],
})
export class CallFilesModule {}
