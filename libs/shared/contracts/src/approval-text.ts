// The console imports this, so this file loads no schema.
import type { ApprovalProgress } from './approvals.js';

export function describeNeeded({ count, from }: NonNullable<ApprovalProgress['needed']>): string {
  const approvals = count === 1 ? '1 more approval' : `${count} more approvals`;
  return from.length > 0
    ? `Needs ${approvals} from ${from.join(', ')}.`
    : `Needs ${approvals}, and none of its approvers is left to give one.`;
}
