import { Skeleton, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { Failure } from './failure';

export interface Loading<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch: () => unknown;
}

export function Placeholder(): ReactNode {
  return (
    <Stack p="md" gap="sm" role="status" aria-label="Loading" aria-busy>
      {['40%', '100%', '85%', '60%'].map((width) => (
        <Skeleton key={width} h={18} w={width} />
      ))}
    </Stack>
  );
}

/** What was last read stays on screen under the error, if reading it again fails. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: Loading<Data>;
  children: (data: Data) => ReactNode;
}): ReactNode {
  const { data, error, refetch } = query;
  return (
    <>
      <Failure error={error} retry={() => refetch()} />
      {data === undefined ? !error && <Placeholder /> : children(data)}
    </>
  );
}
