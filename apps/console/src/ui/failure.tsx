import { Alert, Button } from '@mantine/core';
import { CircleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { describeError } from '../api/error-wording';
import { Revealed } from './hidden-characters';

interface FailureProps {
  error: { message: string } | null | undefined;
  title?: string;
  retry?: () => unknown;
}

export function Failure({ error, title, retry }: FailureProps): ReactNode {
  if (!error) return null;
  return (
    <Alert
      color="red"
      icon={<CircleAlert />}
      title={title && <Revealed>{title}</Revealed>}
      style={{ whiteSpace: 'pre-wrap' }}
    >
      <div>
        <Revealed>{describeError(error)}</Revealed>
      </div>
      {retry && (
        <Button variant="default" size="xs" mt="xs" onClick={retry}>
          Try again
        </Button>
      )}
    </Alert>
  );
}
