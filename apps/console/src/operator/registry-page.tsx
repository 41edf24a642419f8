import { Anchor, Group, Paper, SegmentedControl, Text } from '@mantine/core';
import { PackageCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { unchecked } from '#shared/sdk';
import type { Submission } from '#shared/contracts';
import { api, path } from '../api/client';
import { useGet } from '../api/hooks';
import { SkillAccess } from '../marketplace/permissions';
import { SUBMISSION_STATUSES } from '../marketplace/statuses';
import { DialogButton } from '../ui/dialog-button';
import { Empty } from '../ui/empty';
import { useFilters } from '../ui/filters';
import { formatBytes } from '../ui/format';
import { TextInput } from '../ui/inputs';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { Section } from '../ui/section';

interface Verdict {
  route: 'approve' | 'reject' | 'quarantine';
  label: string;
  from: string[];
  effect: string;
}

const VERDICTS: Verdict[] = [
  { route: 'reject', label: 'Reject', from: ['submitted'], effect: 'It stays private to its publisher.' },
  {
    route: 'quarantine',
    label: 'Withdraw',
    from: ['approved'],
    effect: 'No tenant can install it any more. Those that have it keep it, and are told.',
  },
  {
    route: 'approve',
    label: 'Approve',
    from: ['submitted', 'rejected', 'quarantined'],
    effect: 'Every tenant can then install it.',
  },
];

function SubmissionCard({ item }: { item: Submission }): ReactNode {
  const { id, name, version, status, publisher, sha256, notes } = item;
  const verdicts = VERDICTS.filter(({ from }) => from.includes(status)).map(({ route, label, effect }) => (
    <DialogButton
      key={route}
      label={label}
      title={`${label} ${name} ${version}?`}
      button={route === 'approve' ? { size: 'xs' } : { size: 'xs', variant: 'light', color: 'red' }}
      submit={(fields) =>
        api.post(`/api/v1/review/{id}/${route}`, { params: { id }, body: { notes: fields.text('notes') } })
      }
    >
      <Text size="sm">{effect}</Text>
      <TextInput name="notes" label="Notes for the publisher" data-autofocus />
    </DialogButton>
  ));
  const bundle = (
    <Anchor href={path`/api/v1/blobs/${sha256}`} download={`${name}-${version}.tar.gz`}>
      Download ({formatBytes(item.size_bytes)})
    </Anchor>
  );
  return (
    <Section title={`${name} ${version}`} actions={<Group gap="xs">{verdicts}</Group>}>
      <Text size="sm">{item.description}</Text>
      <SkillAccess of={item} more={{ Publisher: publisher, Bundle: bundle, Notes: notes }} />
    </Section>
  );
}

const none = (
  <Paper>
    <Empty icon={PackageCheck} title="Nothing here">
      Tenants submit skills on their Publishing page, or with skillyard marketplace publish.
    </Empty>
  </Paper>
);

export default function RegistryPage(): ReactNode {
  const { value: status = 'submitted', onChange } = useFilters('status').bind('status');
  return (
    <Page
      title="Registry"
      about="What tenants have published. Only approved skills reach the marketplace."
      actions={
        <SegmentedControl
          aria-label="Status"
          size="xs"
          data={SUBMISSION_STATUSES}
          value={status}
          onChange={onChange}
        />
      }
    >
      <Loaded query={useGet('/api/v1/review/queue', { query: { status: unchecked(status) } })}>
        {({ items }) =>
          items.length > 0 ? items.map((item) => <SubmissionCard key={item.id} item={item} />) : none
        }
      </Loaded>
    </Page>
  );
}
