import type { ReactNode } from 'react';
import type { RequestOptions } from '#shared/sdk';
import { api } from '../api/client';
import { DANGER_IN_ROW, DialogButton } from './dialog-button';

interface RemoveProps extends Pick<RequestOptions, 'query'> {
  verb?: string;
  name: string;
  path: string;
  /** The consequences of the removal. */
  children: ReactNode;
}

export function RemoveButton({ verb = 'Delete', name, path, query, children }: RemoveProps): ReactNode {
  return (
    <DialogButton
      label={verb}
      title={`${verb} ${name}?`}
      button={DANGER_IN_ROW}
      submit={() => api.request('DELETE', path, { query })}
    >
      {children}
    </DialogButton>
  );
}
