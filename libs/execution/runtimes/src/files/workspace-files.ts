import { createHash, randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { Injectable, Module } from '@nestjs/common';
import { StorageModule, Blobs, type BlobInfo } from '#platform/storage';
import { recordAudit } from '#security/audit';
import { CallsModule, HourlyLimits, joinBuckets, rollingLimits, toRefusal } from '#execution/calls';
import { Catalog, CatalogModule } from '#execution/catalog';
import {
  requireShortPath,
  actorName,
  Problem,
  type AuditAction,
  type FileInfo,
  type JsonObject,
  type Principal,
} from '#shared/contracts';
import { Database } from '#platform/database';
import { resolveEndUser } from '#security/identity';
import { Policies, PolicyModule, Redactors } from '#security/policy';
import { WorkerRpc } from '#platform/redis';
import { DELETE_FILE, GET_FILE, PUT_FILE, WORKSPACE, type WorkspaceFile } from '#execution/sandbox';
import { WorkerRegistry } from '#platform/service';

export interface FileAddress {
  path: string;
  user?: string;
  /** The call that makes the transfer, for the audit. */
  callId?: string;
}

type Transfer = WorkspaceFile & Pick<FileAddress, 'callId'>;

interface Permit {
  file: Transfer;
  /** Takes a use from the tool's hourly limit, and audits the transfer. */
  admit: (action: AuditAction, details?: JsonObject) => Promise<void>;
}

function resolveWorkspacePath(given: string): string {
  const path = posix.resolve(WORKSPACE, requireShortPath(given));
  if (path.startsWith(`${WORKSPACE}/`) && !given.endsWith('/') && !/\p{Cc}/u.test(path)) return path;
  throw new Problem(
    'invalid_request',
    `The path must name a file under ${WORKSPACE}, without control characters.`,
  );
}

/** Moves whole files in and out of workspaces, under the rights to `read_file` and `write_file`. */
@Injectable()
export class WorkspaceFiles {
  constructor(
    private readonly database: Database,
    private readonly rpc: WorkerRpc,
    private readonly blobs: Blobs,
    private readonly catalog: Catalog,
    private readonly registry: WorkerRegistry,
    private readonly hourlyLimits: HourlyLimits,
    private readonly policies: Policies,
    private readonly redactors: Redactors,
  ) {}

  async put(
    principal: Principal,
    address: FileAddress,
    content: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  ): Promise<FileInfo> {
    const permit = await this.permit(principal, address, 'write_file');
    const { file } = permit;
    const digest = createHash('sha256');
    async function* digested(): AsyncGenerator<Uint8Array> {
      for await (const chunk of content) {
        digest.update(chunk);
        yield chunk;
      }
    }
    const blob = await this.blobs.put(file.tenantId, { name: file.path }, digested());
    try {
      return await this.write(permit, blob, digest.digest('hex'));
    } finally {
      await this.blobs.remove(file.tenantId, blob.id);
    }
  }

  /** Like `put`, for content that is a blob already. */
  async copyIn(principal: Principal, address: FileAddress, blob: BlobInfo): Promise<FileInfo> {
    const permit = await this.permit(principal, address, 'write_file');
    const digest = createHash('sha256');
    for await (const chunk of this.blobs.read(principal.tenantId, blob)) digest.update(chunk);
    return this.write(permit, blob, digest.digest('hex'));
  }

  async get(
    principal: Principal,
    address: FileAddress,
  ): Promise<BlobInfo & { bytes: AsyncIterable<Uint8Array> }> {
    const blob = await this.copyOut(principal, address);
    return { ...blob, bytes: this.readOnce(principal.tenantId, blob) };
  }

  /** Copies a file to a new blob, which the caller removes. */
  async copyOut(principal: Principal, address: FileAddress): Promise<BlobInfo> {
    const { file, admit } = await this.permit(principal, address, 'read_file');
    await admit('file.read');
    return this.rpc.request(GET_FILE, file);
  }

  async remove(principal: Principal, address: FileAddress): Promise<void> {
    const { file, admit } = await this.permit(principal, address, 'write_file');
    await admit('file.deleted');
    await this.rpc.request(DELETE_FILE, file);
  }

  private async write({ file, admit }: Permit, blob: BlobInfo, sha256: string): Promise<FileInfo> {
    const info = { path: file.path, size: blob.size, sha256 };
    const redactor = await this.redactors.findCurrent(file.tenantId);
    await admit('file.written', { size: blob.size, sha256: redactor?.keyDigest(sha256) ?? sha256 });
    await this.rpc.request(PUT_FILE, { ...file, blob });
    return info;
  }

  private async *readOnce(tenantId: string, blob: BlobInfo): AsyncGenerator<Uint8Array> {
    try {
      yield* this.blobs.read(tenantId, blob);
    } finally {
      await this.blobs.remove(tenantId, blob.id);
    }
  }

  /** Policy applies to transfers too. A transfer cannot wait for approval, so an `ask` decision refuses it. */
  private async permit(principal: Principal, address: FileAddress, toolId: string): Promise<Permit> {
    const tool = this.catalog.builtin(toolId);
    if (!tool) throw new Error(`The built-in ${toolId} is not in the catalog.`);
    const file = {
      tenantId: principal.tenantId,
      user: resolveEndUser(principal, address.user),
      path: resolveWorkspacePath(address.path),
      callId: address.callId,
    };
    const policyRequest = {
      principal,
      tool: { ...tool, name: tool.id },
      args: { path: file.path, content: '' },
      user: file.user,
    };
    const evaluation = await (await this.policies.evaluator(principal.tenantId)).decide(policyRequest);
    // A rule that names approvers binds admins too.
    const isExempt = principal.role === 'admin' && !evaluation.decision.approval;
    let refusal = toRefusal(policyRequest, evaluation, isExempt);
    if (evaluation.decision.effect === 'ask' && !isExempt) {
      refusal ??= new Problem('policy_denied', `This needs approval, so it must be a call of ${tool.id}.`);
    }
    if (refusal) {
      await this.audit(principal, 'file.refused', file, { code: refusal.code });
      throw refusal;
    }
    await this.registry.assertServed('sandbox');
    const limits = rollingLimits(policyRequest.tool, evaluation);
    const use = {
      id: randomUUID(),
      tenantId: file.tenantId,
      keyId: principal.keyId,
      idempotencyKey: null,
      tool: tool.id,
    };
    const admit: Permit['admit'] = (action, details) =>
      this.hourlyLimits.within(use, limits, () =>
        this.audit(principal, action, file, { ...details, limitBuckets: joinBuckets(limits) }),
      );
    return { file, admit };
  }

  private async audit(
    principal: Principal,
    action: AuditAction,
    { tenantId, user, path, callId }: Transfer,
    more: JsonObject = {},
  ): Promise<void> {
    const redactor = await this.redactors.findCurrent(tenantId);
    const masked = await redactor?.maskBeforeStoring({ path });
    await this.database.inTenant(tenantId, (tx) =>
      recordAudit(tx, {
        tenantId,
        actor: actorName(principal),
        action,
        callId,
        details: { path: masked?.path ?? path, user, ...more },
      }),
    );
  }
}

@Module({
  imports: [StorageModule, CallsModule, CatalogModule, PolicyModule],
  providers: [WorkspaceFiles],
  exports: [WorkspaceFiles],
})
export class WorkspaceFilesModule {}
