import { Badge, Button, Group } from '@mantine/core';
import { CalendarClock } from 'lucide-react';
import type { ReactNode } from 'react';
import { describeScheduleState, type ScheduleInfo } from '#shared/contracts';
import { useMutationWithNotice } from '../api/changes';
import { api } from '../api/client';
import { usePages } from '../api/hooks';
import { useHasRole } from '../session/identity';
import { ListTable } from '../ui/data-table';
import { IN_ROW } from '../ui/dialog-button';
import { Empty } from '../ui/empty';
import { TextLink } from '../ui/links';
import { Named } from '../ui/name-cell';
import { Page } from '../ui/page';
import { RemoveButton } from '../ui/remove-button';
import { Time } from '../ui/time';
import { NewSchedule } from './new-schedule';

const COLORS = { active: 'teal', paused: 'yellow', done: 'gray', stopped: 'red', waiting: 'orange' };

function Actions({ schedule: { id, name, status, skill } }: { schedule: ScheduleInfo }): ReactNode {
  const isActive = status === 'active';
  const toggle = useMutationWithNotice(
    () => api.post(`/v1/schedules/{id}/${isActive ? 'pause' : 'resume'}`, { params: { id } }),
    (schedule) => `${schedule.name} is ${schedule.status}.`,
  );
  if (!useHasRole('agent', 'admin')) return null;
  return (
    <Group gap={0} justify="flex-end">
      {(isActive || status === 'paused') && (
        <Button {...IN_ROW} loading={toggle.isPending} onClick={() => toggle.mutate()}>
          {isActive ? 'Pause' : 'Resume'}
        </Button>
      )}
      {!skill && (
        <RemoveButton name={name} remove={() => api.delete('/v1/schedules/{id}', { params: { id } })}>
          It will not fire again.
        </RemoveButton>
      )}
    </Group>
  );
}

function State({ schedule }: { schedule: ScheduleInfo }): ReactNode {
  const state = describeScheduleState(schedule);
  return (
    <>
      <Badge color={COLORS[state]}>{state}</Badge>
      {schedule.heldCallId && (
        <div>
          <TextLink to={`/calls/${schedule.heldCallId}`}>for approval</TextLink>
        </div>
      )}
    </>
  );
}

function LastFiring({ schedule: { lastFiredAt, lastCallId } }: { schedule: ScheduleInfo }): ReactNode {
  if (!lastFiredAt) return 'Never';
  const time = <Time at={lastFiredAt} />;
  return lastCallId ? <TextLink to={`/calls/${lastCallId}`}>{time}</TextLink> : time;
}

export default function SchedulesPage(): ReactNode {
  return (
    <Page
      title="Schedules"
      about="Reminders, recurring tasks, subscriptions and skills' own timers."
      actions={useHasRole('admin') && <NewSchedule />}
    >
      <ListTable
        query={usePages('/v1/schedules', {}, true)}
        rowKey={({ id }) => id}
        empty={
          <Empty icon={CalendarClock} title="Nothing is scheduled">
            Agents make schedules with the tools create_reminder, task_manager and subscribe.
          </Empty>
        }
        columns={[
          {
            title: 'Schedule',
            cell: ({ name, when, user, lastError }) => (
              <Named name={name} note={user ? `${when}, for ${user}` : when} error={lastError} />
            ),
          },
          { title: 'Kind', wide: true, cell: ({ kind }) => kind },
          { title: 'Status', cell: (schedule) => <State schedule={schedule} /> },
          { title: 'Last', wide: true, cell: (schedule) => <LastFiring schedule={schedule} /> },
          { title: 'Next', wide: true, cell: ({ nextAt }) => (nextAt ? <Time at={nextAt} /> : '–') },
          { cell: (schedule) => <Actions schedule={schedule} /> },
        ]}
      />
    </Page>
  );
}
