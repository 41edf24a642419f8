import { Alert } from '@mantine/core';
import type { ReactNode } from 'react';
import { reword } from '../api/error-wording';
import { Revealed } from './hidden-characters';

export function Warnings({ warnings }: { warnings: string[] }): ReactNode {
  return warnings.map((warning) => (
    <Alert key={warning} color="yellow">
      <Revealed>{reword(warning)}</Revealed>
    </Alert>
  ));
}
