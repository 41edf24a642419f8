import type { Transaction } from '#platform/database';

/** The keys that asked for a call: its own, and those behind the run or schedule that made it, whoever's sub-agent acted. */
export async function listRequesterKeys(
  tx: Transaction,
  tenantId: string,
  callId: string,
): Promise<string[]> {
  const call = await tx.call.findFirst({
    where: { tenantId, id: callId },
    select: { keyId: true, requesterIds: true, parentId: true },
  });
  if (!call) return [];
  const above = call.parentId ? await listRequesterKeys(tx, tenantId, call.parentId) : [];
  return [...new Set([call.keyId, ...call.requesterIds, ...above])];
}
