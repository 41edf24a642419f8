import type { ReactNode } from 'react';
import { DANGER_IN_ROW, DialogButton } from './dialog-button';

interface RemoveProps {
  verb?: string;
  name: string;
  remove: () => Promise<unknown>;
  /** The consequences of the removal. */
  children: ReactNode;
}

export function RemoveButton({ verb = 'Delete', name, remove, children }: RemoveProps): ReactNode {
  return (
    <DialogButton label={verb} title={`${verb} ${name}?`} button={DANGER_IN_ROW} submit={remove}>
      {children}
    </DialogButton>
  );
}
