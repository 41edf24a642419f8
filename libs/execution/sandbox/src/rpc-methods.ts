import { z } from 'zod';
import { blobInfoSchema, type BlobInfo } from '#platform/storage';
import type { RpcMethod } from '#platform/redis';
import type { PurgeScope, WorkspaceOwner } from './drivers/driver.js';

const TIMEOUT_MS = 120_000;

export interface WorkspaceFile extends WorkspaceOwner {
  path: string;
}

const tenantAndUser = { tenantId: z.guid(), user: z.string().nullable() };
const fileSchema = z.object({ ...tenantAndUser, path: z.string() });
export const purgeScopeSchema = z.object(tenantAndUser);

/** Copies a blob into a workspace. The asker removes the blob. */
export const PUT_FILE: RpcMethod<WorkspaceFile & { blob: BlobInfo }, null> = {
  name: 'put-file',
  input: fileSchema.extend({ blob: blobInfoSchema }),
  output: z.null(),
  timeoutMs: TIMEOUT_MS,
};

/** Copies a workspace's file to a new blob. The asker removes the blob. */
export const GET_FILE: RpcMethod<WorkspaceFile, BlobInfo> = {
  name: 'get-file',
  input: fileSchema,
  output: blobInfoSchema,
  timeoutMs: TIMEOUT_MS,
};

export const DELETE_FILE: RpcMethod<WorkspaceFile, null> = {
  name: 'delete-file',
  input: fileSchema,
  output: z.null(),
  timeoutMs: TIMEOUT_MS,
};

/**
 * Removes a user's workspace, sandboxes and broker containers; with `user` null, those of the tenant and
 * all its users. It may be repeated, and the tenant need no longer exist.
 */
export const PURGE_SANDBOXES: RpcMethod<PurgeScope, null> = {
  name: 'purge-sandboxes',
  input: purgeScopeSchema,
  output: z.null(),
  timeoutMs: TIMEOUT_MS,
};
