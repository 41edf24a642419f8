import { Alert } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import type { ReactNode } from 'react';

/** For a dialog that closes once it has saved. */
export function showWarnings({ warnings }: { warnings: string[] }): void {
  for (const message of warnings) notifications.show({ color: 'yellow', message, autoClose: false });
}

export function Warnings({ warnings }: { warnings: string[] }): ReactNode {
  return warnings.map((warning) => (
    <Alert key={warning} color="yellow">
      {warning}
    </Alert>
  ));
}
