import { Badge, Button, Drawer, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Send } from 'lucide-react';
import type { ReactNode } from 'react';
import type { WebhookInfo } from '#shared/contracts';
import { useMutationWithNotice } from '../api/changes';
import { api } from '../api/client';
import { LIVE_MS, useAll } from '../api/hooks';
import { ListTable } from '../ui/data-table';
import { IN_ROW } from '../ui/dialog-button';
import { Empty } from '../ui/empty';
import { formatDuration } from '../ui/format';
import { Named } from '../ui/name-cell';
import { Time } from '../ui/time';

export function SendTest({ webhook: { id } }: { webhook: WebhookInfo }): ReactNode {
  const test = useMutationWithNotice(
    () => api.post('/v1/webhooks/{id}/test', { params: { id } }),
    ({ error, status, durationMs }) =>
      error === null
        ? `The test was delivered: HTTP ${String(status)} in ${formatDuration(durationMs)}.`
        : { failure: `The test was not delivered: ${error}` },
  );
  return (
    <Button {...IN_ROW} loading={test.isPending} onClick={() => test.mutate()}>
      Send a test
    </Button>
  );
}

function Attempts({ id }: { id: string }): ReactNode {
  return (
    <ListTable
      query={useAll('/v1/webhooks/{id}/deliveries', { params: { id }, refetchInterval: LIVE_MS })}
      rowKey={(attempt) => attempt.id}
      empty={<Empty icon={Send} title="Nothing has been sent yet" />}
      columns={[
        {
          title: 'Event',
          cell: ({ type, at, error }) => <Named name={type} note={<Time at={at} />} error={error} />,
        },
        {
          title: 'Outcome',
          cell: ({ error }) =>
            error === null ? <Badge color="teal">Delivered</Badge> : <Badge color="red">Failed</Badge>,
        },
        { title: 'Try', wide: true, right: true, cell: ({ attempt }) => attempt },
        { title: 'Took', wide: true, right: true, cell: ({ durationMs }) => formatDuration(durationMs) },
        { title: 'Id', wide: true, cell: ({ eventId }) => eventId },
      ]}
    />
  );
}

export function Deliveries({ webhook: { id, url } }: { webhook: WebhookInfo }): ReactNode {
  const [isOpen, { open, close }] = useDisclosure();
  return (
    <>
      <Button {...IN_ROW} onClick={open}>
        Deliveries
      </Button>
      <Drawer size="xl" opened={isOpen} onClose={close} title={`Deliveries to ${new URL(url).host}`}>
        <Text size="sm" c="dimmed" mb="sm">
          The last 100 attempts, newest first.
        </Text>
        <Attempts id={id} />
      </Drawer>
    </>
  );
}
