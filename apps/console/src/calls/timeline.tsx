import { Text, Timeline } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Call } from '#shared/contracts';
import { STATUSES } from '../ui/badges';
import { formatDuration, formatMoment } from '../ui/format';
import { Revealed } from '../ui/hidden-characters';
import { Actor } from './actor';

interface TimelineEvent {
  at: string | null | undefined;
  title: ReactNode;
  note?: string | null;
}

function listEvents({
  status,
  approval,
  risk,
  attempt,
  createdAt,
  startedAt,
  finishedAt,
  cancelledBy,
  cancelledByName,
}: Call): TimelineEvent[] {
  const wasRefused = status === 'rejected' && approval?.decidedAt === finishedAt;
  return [
    { at: createdAt, title: approval ? 'Held for approval' : 'Accepted' },
    { at: approval && risk?.rehearsal?.at, title: 'Rehearsed' },
    ...(approval?.decisions ?? []).map(({ at, by, name, approved, reason }) => ({
      at,
      title: (
        <>
          {approved ? 'Approved' : 'Rejected'} by <Actor actor={by} name={name} />
        </>
      ),
      note: reason,
    })),
    { at: startedAt, title: 'Started', note: attempt > 1 ? `Taken up ${attempt} times` : null },
    {
      at: wasRefused ? null : finishedAt,
      title: cancelledBy ? (
        <>
          Cancelled by <Actor actor={cancelledBy} name={cancelledByName} />
        </>
      ) : (
        STATUSES[status].label
      ),
    },
  ];
}

export function CallTimeline({ call }: { call: Call }): ReactNode {
  const moments = listEvents(call).filter((moment): moment is TimelineEvent & { at: string } =>
    Boolean(moment.at),
  );
  return (
    <Timeline
      active={moments.length}
      bulletSize={12}
      lineWidth={2}
      color={STATUSES[call.status].color}
      mt={4}
    >
      {moments.map(({ at, title, note }, index) => (
        <Timeline.Item key={index} title={title} mt={index && 'md'}>
          <Text size="xs" c="dimmed">
            {index === 0
              ? formatMoment(at)
              : `+${formatDuration(Date.parse(at) - Date.parse(call.createdAt))}`}
          </Text>
          <Text size="sm">
            <Revealed>{note}</Revealed>
          </Text>
        </Timeline.Item>
      ))}
    </Timeline>
  );
}
