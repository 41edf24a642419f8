import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Call } from '#shared/contracts';
import { api } from '../api/client';
import { useAction } from '../api/hooks';
import { useHasRole } from '../session/identity';

export function CancelButton({ call }: { call: Call }): ReactNode {
  const cancel = useAction(() => api.cancel(call.id), 'Cancelled.');
  if (!useHasRole('agent', 'admin') || call.finishedAt) return null;
  return (
    <Button variant="default" loading={cancel.isPending} onClick={() => cancel.mutate()}>
      Cancel
    </Button>
  );
}
