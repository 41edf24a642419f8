import {
  decisionSchema,
  opaqueObject,
  parseStored,
  riskSchema,
  storedResult,
  type ApprovalProgress,
  type Call,
  type CallError,
  type CallResult,
  type CallStatus,
  type Lane,
  type Tier,
} from '#shared/contracts';
import type { Call as StoredCall } from '#platform/database';

export interface CallRow extends Omit<StoredCall, 'unsuccessfulStatus'> {
  status: CallStatus;
  tier: Tier;
  lane: Lane;
}

export type CallKey = Pick<CallRow, 'tenantId' | 'id'>;

export function keyColumns(calls: CallKey[]): [tenantIds: string[], ids: string[]] {
  return [[...new Set(calls.map(({ tenantId }) => tenantId))], calls.map(({ id }) => id)];
}

const NO_RESULT: CallResult = {
  output: '',
  data: null,
  error: null,
  truncated: false,
  artifacts: [],
  hosts: [],
};

export const approvalUrl = (publicUrl: string, callId: string): string =>
  `${publicUrl}/console/approvals/${callId}`;

/** The result of a call that ended without its tool giving one. */
export function failure({ code, message }: CallError): CallResult {
  return { ...NO_RESULT, output: message, error: { code, message } };
}

/** The names of the keys that made, decided and cancelled a call. */
export type KeyNames = Record<'keyName' | 'decidedByName' | 'cancelledByName', string | null>;

/** The public shape of a call. `publicUrl` is where its approval page is served. */
export function toCall(
  row: CallRow,
  publicUrl: string,
  names: KeyNames,
  progress: ApprovalProgress | null,
): Call {
  const { keyName, decidedByName, cancelledByName } = names;
  // A call may finish its work despite a request to cancel it.
  const isCancelled = row.status === 'cancelled';
  return {
    id: row.id,
    tool: row.tool,
    tier: row.tier,
    status: row.status,
    ...(row.result === null ? NO_RESULT : parseStored(storedResult, row.result)),
    args: parseStored(opaqueObject, row.args),
    risk: row.risk === null ? null : parseStored(riskSchema, row.risk),
    decision: parseStored(decisionSchema, row.decision),
    approval: row.heldUntil &&
      progress && {
        url: approvalUrl(publicUrl, row.id),
        expiresAt: row.heldUntil.toISOString(),
        rehearsing: row.status === 'awaiting_approval' && row.rehearseAt !== null,
        decidedBy: row.decidedBy,
        decidedByName,
        decidedAt: row.decidedAt?.toISOString() ?? null,
        reason: row.decisionReason,
        ...progress,
      },
    cancelledBy: isCancelled ? row.cancelledBy : null,
    cancelledByName: isCancelled ? cancelledByName : null,
    keyId: row.keyId,
    keyName,
    user: row.user,
    session: row.session,
    parentId: row.parentId,
    skillDigest: row.skillDigest,
    dryRun: row.dryRun,
    redacted: row.redacted ?? false,
    attempt: row.attempt,
    createdAt: row.createdAt.toISOString(),
    startedAt: row.startedAt?.toISOString() ?? null,
    finishedAt: row.finishedAt?.toISOString() ?? null,
  };
}

/** The length of a row's large columns. */
export const countRowChars = ({ args, result, risk }: CallRow): number =>
  args.length + (result?.length ?? 0) + (risk?.length ?? 0);
