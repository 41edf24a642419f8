import { Alert } from '@mantine/core';
import type { ReactNode } from 'react';
import { Revealed } from './revealed';

export function Warnings({ warnings }: { warnings: string[] }): ReactNode {
  return warnings.map((warning) => (
    <Alert key={warning} color="yellow">
      <Revealed>{warning}</Revealed>
    </Alert>
  ));
}
