import { Badge } from '@mantine/core';
import { Boxes } from 'lucide-react';
import type { ReactNode } from 'react';
import type { InstanceInfo } from '#shared/contracts';
import { api } from '../api/client';
import { usePages } from '../api/hooks';
import { useHasRole } from '../session/identity';
import { ListTable } from '../ui/data-table';
import { Empty } from '../ui/empty';
import { Named } from '../ui/name-cell';
import { Page } from '../ui/page';
import { RemoveButton } from '../ui/remove-button';
import { Time } from '../ui/time';

const KINDS = { kernel: 'Python kernel', browser: 'Browser', mcp: 'MCP server' };

function EndButton({ instance: { id, name, busy } }: { instance: InstanceInfo }): ReactNode {
  if (!useHasRole('agent', 'admin')) return null;
  return (
    <RemoveButton verb="End" name={name} remove={() => api.delete('/v1/instances/{id}', { params: { id } })}>
      What it holds in memory is lost, and its next call is told so. Files in the workspace stay.
      {busy && ' The call that is running in it fails.'}
    </RemoveButton>
  );
}

export default function InstancesPage(): ReactNode {
  return (
    <Page title="Instances" about="The kernels, browsers and MCP servers that keep state between calls.">
      <ListTable
        query={usePages('/v1/instances', {}, true)}
        rowKey={({ id }) => id}
        empty={
          <Empty icon={Boxes} title="No instance is live">
            One starts with the first call to a kernel, a browser session or an MCP server.
          </Empty>
        }
        columns={[
          {
            title: 'Instance',
            cell: ({ name, kind, user }) => (
              <Named name={name} note={user ? `${KINDS[kind]}, for ${user}` : KINDS[kind]} />
            ),
          },
          {
            title: 'State',
            cell: ({ busy }) => <Badge color={busy ? 'blue' : 'gray'}>{busy ? 'busy' : 'idle'}</Badge>,
          },
          { title: 'Started', wide: true, cell: ({ startedAt }) => <Time at={startedAt} /> },
          { title: 'Last used', wide: true, cell: ({ lastUsedAt }) => <Time at={lastUsedAt} /> },
          { cell: (instance) => <EndButton instance={instance} /> },
        ]}
      />
    </Page>
  );
}
