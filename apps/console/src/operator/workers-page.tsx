import { Button, Text } from '@mantine/core';
import { ExternalLink, ServerOff } from 'lucide-react';
import type { ReactNode } from 'react';
import type { WorkerInfo } from '#shared/contracts';
import { useAll } from '../api/hooks';
import { QueueDepths } from '../overview/queue-depths';
import { Tags, TIERS } from '../ui/badges';
import { ListTable } from '../ui/data-table';
import { Empty } from '../ui/empty';
import { Named } from '../ui/name-cell';
import { Page } from '../ui/page';

function Worker({ worker: { host, version, missing, sandbox } }: { worker: WorkerInfo }): ReactNode {
  return (
    <>
      <Named name={host} note={`Version ${version}${sandbox ? `. Sandbox: ${sandbox}` : ''}`} />
      {Object.entries(missing).map(([runtime, reason]) => (
        <Text key={runtime} size="xs" c="dimmed">
          {runtime.replace('builtin:', '')} is unavailable. {reason}
        </Text>
      ))}
    </>
  );
}

export default function WorkersPage(): ReactNode {
  return (
    <Page
      title="Workers"
      about="The live workers, and what all tenants have waiting."
      actions={
        <Button component="a" href="/queues" variant="default" rightSection={<ExternalLink />}>
          Queue dashboard
        </Button>
      }
    >
      <div className="columns">
        <ListTable
          query={useAll('/v1/workers', { refetchInterval: 5000 })}
          rowKey={({ id }) => id}
          empty={
            <Empty icon={ServerOff} title="No worker is running">
              Calls are refused until one starts.
            </Empty>
          }
          columns={[
            { title: 'Worker', cell: (worker) => <Worker worker={worker} /> },
            { title: 'Lanes', cell: ({ lanes }) => lanes.join(', ') },
            {
              title: 'Tiers',
              cell: ({ tiers }) => (tiers.length === TIERS.length ? 'All' : <Tags of={tiers} />),
            },
          ]}
        />
        <QueueDepths />
      </div>
    </Page>
  );
}
