import { hasVerifiedEmail, isInGroup, Problem, type ApprovalRule } from '#shared/contracts';
import { isReviewer, isSameParty, type Party } from '#security/identity';

/** Whether an entry of `approval.from` means this party. A key that a person made counts as that person. */
export function isNamedBy(entry: string, { keyId, person }: Pick<Party, 'keyId' | 'person'>): boolean {
  if (entry.startsWith('key:')) return entry === `key:${keyId}`;
  if (!person || person.disabled || !isReviewer(person)) return false;
  return entry.startsWith('group:')
    ? isInGroup(person, entry.slice('group:'.length))
    : hasVerifiedEmail(person, entry);
}

/** How far a call has come with its named approvers. Each approver must be named by every one of the rules. */
export class Tally {
  /** An approval stops counting when its approver loses the right to give it. */
  private readonly counted: Party[] = [];

  constructor(
    private readonly rules: ApprovalRule[],
    private readonly requesters: Party[],
    approvers: Party[],
  ) {
    for (const party of approvers) if (!this.refuseApproval(party)) this.counted.push(party);
  }

  get count(): number {
    return Math.max(...this.rules.map(({ count = 1 }) => count));
  }

  get remaining(): number {
    return Math.max(0, this.count - this.counted.length);
  }

  /** The entries that can still bring an approval. */
  listOpenEntries(): string[] {
    const spent = [...this.requesters, ...this.counted];
    const isSpent = (entry: string): boolean =>
      spent.some((party) => isNamedBy(entry, party) || party.makerIds.some((id) => entry === `key:${id}`));
    return (this.rules[0]?.from ?? []).filter((entry) => entry.startsWith('group:') || !isSpent(entry));
  }

  refuseDecision(party: Party): Problem | undefined {
    if (this.requesters.some((requester) => isSameParty(requester, party)))
      return new Problem('forbidden', 'You asked for this call, so others must decide on it.');
    const isNamed = this.rules.every(({ from }) => from.some((entry) => isNamedBy(entry, party)));
    if (isNamed && party.mayReview) return undefined;
    return new Problem('forbidden', 'You are not among the approvers that the policy names for this call.');
  }

  refuseApproval(party: Party): Problem | undefined {
    const refusal = this.refuseDecision(party);
    if (refusal || !this.counted.some((approver) => isSameParty(approver, party))) return refusal;
    return new Problem('conflict', 'You have approved this call already, and count once.');
  }
}
