import { Alert, Badge, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { PolicyOutcome, PolicyReplay } from '#shared/contracts';
import { DataTable } from '../ui/data-table';
import { formatRule, plural } from '../ui/format';
import { TextLink } from '../ui/links';
import { Section } from '../ui/section';
import { Time } from '../ui/time';

const COLORS = { allow: 'teal', ask: 'orange', deny: 'red' };

function Outcome(outcome: PolicyOutcome): ReactNode {
  const { effect, approval, rule, tier, audited, perHour, per, hosts, tcp, secrets } = outcome;
  const terms = [
    rule !== null && formatRule(rule).toLowerCase(),
    approval && `${approval.count ?? 1} of ${approval.from.join(', ')}`,
    tier,
    audited && 'audited',
    perHour && `${perHour} an hour${per ? ` for each ${per}` : ''}`,
    hosts && `hosts: ${hosts.join(', ') || 'none'}`,
    tcp && `TCP: ${tcp.join(', ') || 'none'}`,
    secrets && `secrets: ${secrets.join(', ') || 'none'}`,
  ];
  return (
    <>
      <Badge color={COLORS[effect]}>{effect}</Badge>
      <Text size="xs" c="dimmed">
        {terms.filter(Boolean).join(' · ')}
      </Text>
    </>
  );
}

function Changes({ checked, changes }: PolicyReplay): ReactNode {
  const calls = plural(checked, 'recent call');
  if (changes.length === 0) return <Alert color="teal">None of {calls} would be decided otherwise.</Alert>;
  return (
    <Section title={`${changes.length} of ${calls} would be decided otherwise`} flush>
      <DataTable
        rows={changes}
        rowKey={({ callId }) => callId}
        columns={[
          {
            title: 'Call',
            cell: ({ callId, tool, refused }) => (
              <>
                <TextLink to={`/calls/${callId}`}>{tool}</TextLink>
                {refused && ' (refused)'}
              </>
            ),
          },
          { title: 'Now', cell: ({ before }) => <Outcome {...before} /> },
          { title: 'With this draft', cell: ({ after }) => <Outcome {...after} /> },
          { title: 'When', wide: true, right: true, cell: ({ at }) => <Time at={at} /> },
        ]}
      />
    </Section>
  );
}

export function ReplayView({ replay }: { replay: PolicyReplay }): ReactNode {
  return (
    <>
      <Changes {...replay} />
      {replay.skipped > 0 && (
        <Alert color="yellow">
          This leaves out {plural(replay.skipped, 'refused call')} whose arguments were too large to keep.
        </Alert>
      )}
    </>
  );
}
