import { Badge, Text } from '@mantine/core';
import { FilePen } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAll } from '../api/hooks';
import { ListTable } from '../ui/data-table';
import { Empty } from '../ui/empty';
import { RowLink } from '../ui/links';
import { Page } from '../ui/page';
import { Time } from '../ui/time';

export default function DraftsPage(): ReactNode {
  return (
    <Page
      title="Drafts"
      about="Skills that were learned, generated or proposed. None runs before it is approved."
    >
      <ListTable
        query={useAll('/v1/drafts', { refetchInterval: 5000 })}
        clickable
        rowKey={({ id }) => id}
        empty={
          <Empty icon={FilePen} title="No drafts are waiting">
            When the same calls repeat in three sessions, they are proposed here as one tool.
          </Empty>
        }
        columns={[
          {
            title: 'Draft',
            cell: ({ id, name, description }) => (
              <>
                <RowLink to={id}>{name}</RowLink>
                <Text size="xs" c="dimmed" lineClamp={2}>
                  {description}
                </Text>
              </>
            ),
          },
          { title: 'Origin', cell: ({ origin }) => <Badge color="indigo">{origin}</Badge> },
          { title: 'When', wide: true, right: true, cell: ({ createdAt }) => <Time at={createdAt} /> },
        ]}
      />
    </Page>
  );
}
