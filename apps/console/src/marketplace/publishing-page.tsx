import { Badge, Text } from '@mantine/core';
import { PackagePlus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useGet } from '../api/hooks';
import { ListTable } from '../ui/data-table';
import { Empty } from '../ui/empty';
import { DescriptionList } from '../ui/description-list';
import { formatCount } from '../ui/format';
import { Loaded } from '../ui/loaded';
import { Named } from '../ui/name-cell';
import { Page } from '../ui/page';
import { Time } from '../ui/time';
import { Publish, RegisterKey } from './publishing-dialogs';
import { SUBMISSION_STATUSES } from './statuses';

function Status({ status }: { status: string }): ReactNode {
  const { label = status, color } = SUBMISSION_STATUSES.find(({ value }) => value === status) ?? {};
  return <Badge color={color}>{label}</Badge>;
}

export default function PublishingPage(): ReactNode {
  const submissions = useGet('/api/v1/publisher/submissions');
  const key = useGet('/api/v1/publisher/key');
  const publicKey = key.data?.pubkey_hex;
  return (
    <Page
      title="Publishing"
      about="Your skills in this install's registry. The operator reviews each version."
      actions={
        key.data && (
          <>
            <RegisterKey isRegistered={Boolean(publicKey)} />
            {publicKey && <Publish publicKey={publicKey} />}
          </>
        )
      }
    >
      <ListTable
        query={{ ...submissions, data: submissions.data?.items }}
        rowKey={({ id }) => id}
        empty={
          <Empty icon={PackagePlus} title="Nothing is published">
            {publicKey ? 'Publish a skill to offer it to every tenant.' : 'Set a signing key to begin.'}
          </Empty>
        }
        columns={[
          {
            title: 'Skill',
            cell: ({ name, version, description, notes }) => (
              <>
                <Named name={`${name} ${version}`} note={description} />
                {notes && <Text size="sm">The operator's notes: {notes}</Text>}
              </>
            ),
          },
          { title: 'Review', cell: ({ status }) => <Status status={status} /> },
          { title: 'Downloads', wide: true, right: true, cell: ({ downloads }) => formatCount(downloads) },
          { title: 'Submitted', wide: true, cell: ({ created_at: at }) => <Time at={at} /> },
        ]}
      />
      <Loaded query={key}>{() => <DescriptionList of={{ 'Your public key': publicKey }} />}</Loaded>
    </Page>
  );
}
