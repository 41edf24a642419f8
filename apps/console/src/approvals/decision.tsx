import { Button, Group } from '@mantine/core';
import { Check, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Call } from '#shared/contracts';
import { useAction } from '../api/changes';
import { api } from '../api/client';
import { TextInput } from '../ui/inputs';

export function Decision({ call: { id } }: { call: Call }): ReactNode {
  const [reason, setReason] = useState('');
  const approve = useAction(
    () => api.approve(id, reason || undefined),
    (call) =>
      call.status === 'rejected'
        ? { failure: `It could not be approved. ${call.error?.message ?? ''}` }
        : `Approved ${call.tool}.`,
  );
  const reject = useAction(
    () => api.reject(id, reason || undefined),
    ({ tool }) => `Rejected ${tool}.`,
  );
  const isDecided = approve.isSuccess || reject.isSuccess;
  return (
    <Group gap="xs" mt={4}>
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
        <Button
          size="md"
          variant="default"
          leftSection={<X />}
          disabled={isDecided}
          loading={reject.isPending}
          onClick={() => reject.mutate()}
        >
          Reject
        </Button>
        <Button
          size="md"
          px="sm"
          leftSection={<Check />}
          disabled={isDecided}
          loading={approve.isPending}
          onClick={() => approve.mutate()}
        >
          Approve
        </Button>
      </Group>
    </Group>
  );
}
