import { Group } from '@mantine/core';
import { Webhook } from 'lucide-react';
import type { ReactNode } from 'react';
import type { WebhookInfo } from '#shared/contracts';
import { api } from '../api/client';
import { useAll } from '../api/hooks';
import { ListTable } from '../ui/data-table';
import { Empty } from '../ui/empty';
import { Named } from '../ui/name-cell';
import { Page } from '../ui/page';
import { RemoveButton } from '../ui/remove-button';
import { Time } from '../ui/time';
import { Deliveries, SendTest } from './webhook-deliveries';
import { EditWebhook, NewWebhook } from './webhook-dialogs';

function Actions({ webhook }: { webhook: WebhookInfo }): ReactNode {
  const { id, disabledAt } = webhook;
  return (
    <Group gap={0} justify="flex-end">
      <Deliveries webhook={webhook} />
      {!disabledAt && <SendTest webhook={webhook} />}
      {!disabledAt && <EditWebhook webhook={webhook} />}
      <RemoveButton name="this webhook" remove={() => api.delete('/v1/webhooks/{id}', { params: { id } })}>
        No more events will be sent to it.
      </RemoveButton>
    </Group>
  );
}

export default function WebhooksPage(): ReactNode {
  return (
    <Page
      title="Webhooks"
      about="Events sent to your own address, signed and retried."
      actions={<NewWebhook />}
    >
      <ListTable
        query={useAll('/v1/webhooks', { refetchInterval: 5000 })}
        rowKey={({ id }) => id}
        empty={
          <Empty icon={Webhook} title="No webhooks">
            Add one for approval.requested to hear at once when a call is held.
          </Empty>
        }
        columns={[
          {
            title: 'Address',
            cell: ({ url, types, lastError, disabledAt, nextSeq, warnings }) => (
              <Named
                name={url}
                note={types.join(', ') || 'All events'}
                error={
                  disabledAt
                    ? `Stopped: it answered 410 Gone. Add it again to resume${nextSeq ? ` from audit entry ${nextSeq}` : ''}.`
                    : [...warnings, lastError].join(' ')
                }
              />
            ),
          },
          {
            title: 'Last delivery',
            wide: true,
            cell: ({ lastDeliveredAt: at }) => (at ? <Time at={at} /> : 'Never'),
          },
          { title: 'Being tried', wide: true, right: true, cell: ({ pending }) => pending },
          { title: 'Given up', wide: true, right: true, cell: ({ failed }) => failed },
          { cell: (webhook) => <Actions webhook={webhook} /> },
        ]}
      />
    </Page>
  );
}
