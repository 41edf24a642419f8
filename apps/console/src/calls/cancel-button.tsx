import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Call } from '#shared/contracts';
import { useMutationWithNotice } from '../api/changes';
import { api } from '../api/client';
import { useHasRole } from '../session/identity';
import { STATUSES } from '../ui/badges';
import type { Notice } from '../ui/notify';

function describeCancelling({ status, finishedAt }: Call): Notice {
  if (status === 'cancelled') return 'Cancelled.';
  return finishedAt
    ? { warning: `It had already ended: ${STATUSES[status].label}.` }
    : 'It is being stopped.';
}

export function CancelButton({ call }: { call: Call }): ReactNode {
  const cancel = useMutationWithNotice(() => api.cancel(call.id), describeCancelling);
  if (!useHasRole('agent', 'admin') || call.finishedAt) return null;
  return (
    <Button variant="default" loading={cancel.isPending} onClick={() => cancel.mutate()}>
      Cancel
    </Button>
  );
}
