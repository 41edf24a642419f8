import type { Versioned } from '#shared/sdk';
import type { Policy, PolicyVersion, PolicyReplay, WithWarnings } from '#shared/contracts';
import { useRetainedState } from '../ui/use-retained-state';

interface Draft {
  /** The policy that was in force when the editing began. */
  base: Versioned<Policy>;
  policy: Policy;
}

interface PolicyDraft extends Draft {
  isEdited: boolean;
  /** The last replay, for as long as the draft is the one that was replayed. */
  replay: WithWarnings<PolicyReplay> | undefined;
  edit: (change: Partial<Policy>) => void;
  keepReplay: (policy: Policy, replay: WithWarnings<PolicyReplay>) => void;
  discard: () => void;
}

export const pickPolicy = ({ tiers, rules, redact }: Policy): Policy => ({
  tiers,
  rules,
  ...(redact && { redact }),
});

export function isSamePolicy(one: Policy, other: Policy): boolean {
  return JSON.stringify(pickPolicy(one)) === JSON.stringify(pickPolicy(other));
}

/** The unsaved policy. Each version that an edit may start from keeps a draft of its own. */
export function usePolicyDraft(current: Versioned<Policy>, earlier?: PolicyVersion): PolicyDraft {
  const name = `policy ${earlier?.version ?? 'in force'}`;
  const [draft, setDraft] = useRetainedState<Draft>(name);
  const [replayed, setReplayed] = useRetainedState<{ policy: Policy; replay: WithWarnings<PolicyReplay> }>(
    `replay of ${name}`,
  );
  const { base, policy } = draft ?? { base: current, policy: pickPolicy(earlier ?? current.value) };
  return {
    base,
    policy,
    isEdited: draft !== undefined,
    replay: replayed && isSamePolicy(replayed.policy, policy) ? replayed.replay : undefined,
    edit(change) {
      const edited = { ...policy, ...change };
      setDraft(isSamePolicy(edited, earlier ?? base.value) ? undefined : { base, policy: edited });
    },
    keepReplay: (tried, replay) => setReplayed({ policy: tried, replay }),
    discard() {
      setDraft(undefined);
      setReplayed(undefined);
    },
  };
}
