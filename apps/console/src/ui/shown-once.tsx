import { Alert } from '@mantine/core';
import type { ReactNode } from 'react';
import { CodeBlock } from './code-block';

export function ShownOnce({ what, value }: { what: string; value: string }): ReactNode {
  return (
    <>
      <Alert color="yellow">Copy the {what} now. It is not shown again.</Alert>
      <CodeBlock text={value} />
    </>
  );
}
