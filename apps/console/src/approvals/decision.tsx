import { Button, Group, Text } from '@mantine/core';
import { Check, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { describeNeeded, type Call } from '#shared/contracts';
import { useMutationWithNotice } from '../api/changes';
import { api } from '../api/client';
import { TextInput } from '../ui/inputs';
import type { Notice } from '../ui/notify';
import { useRetainedState } from '../ui/use-retained-state';

function describeDecision({ tool, approval, status, error }: Call): Notice {
  if (approval?.needed) return `You approved ${tool}. ${describeNeeded(approval.needed)}`;
  if (!approval?.decidedAt) return { failure: `It could not be approved. ${error?.message ?? ''}` };
  return error?.code === 'rejected' && status === 'rejected' ? `Rejected ${tool}.` : `Approved ${tool}.`;
}

export function Decision({ call: { id, approval } }: { call: Call }): ReactNode {
  const [reason = '', setReason] = useRetainedState<string>(`reason for ${id}`);
  const decide = useMutationWithNotice(
    (verb: 'approve' | 'reject') => api[verb](id, reason || undefined),
    describeDecision,
  );
  const bind = (
    verb: 'approve' | 'reject',
  ): { disabled: boolean; loading: boolean; onClick: () => void } => ({
    disabled: decide.isSuccess,
    loading: decide.isPending && decide.variables === verb,
    onClick: () => decide.mutate(verb),
  });
  if (approval?.cannotApprove)
    return (
      <Text size="sm" c="dimmed">
        {approval.cannotApprove}
      </Text>
    );
  return (
    <Group gap="xs" className="in-reach">
      <TextInput
        aria-label="Reason"
        placeholder="A reason for the agent (optional)"
        size="md"
        flex="100 1 16rem"
        maxLength={2000}
        value={reason}
        onChange={({ currentTarget }) => setReason(currentTarget.value)}
      />
      <Group gap="xs" grow flex="1 0 17rem">
        <Button size="md" variant="default" leftSection={<X />} {...bind('reject')}>
          Reject
        </Button>
        <Button size="md" px="sm" leftSection={<Check />} {...bind('approve')}>
          Approve
        </Button>
      </Group>
    </Group>
  );
}
