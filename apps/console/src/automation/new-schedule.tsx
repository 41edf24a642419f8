import { SegmentedControl, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { unchecked, type Schemas } from '#shared/sdk';
import type { ScheduleInfo } from '#shared/contracts';
import { api } from '../api/client';
import { useTools } from '../api/hooks';
import { DialogButton } from '../ui/dialog-button';
import { parseJson, type Fields } from '../ui/form';
import { formatMoment } from '../ui/format';
import { Select, Textarea, TextInput } from '../ui/inputs';
import { JsonField } from '../ui/json-field';
import { TextLink, withQuery } from '../ui/links';

const FORMS = [
  { value: 'call', label: 'Call a tool' },
  { value: 'run', label: 'Run an agent' },
  { value: 'reminder', label: 'Remind' },
];

function create(fields: Fields): Promise<ScheduleInfo> {
  const args = fields.text('args');
  const shared = {
    at: fields.text('at'),
    repeat: fields.text('repeat'),
    timeZone: fields.text('timeZone'),
    user: fields.text('user'),
  };
  const body: Schemas['NewSchedule'] =
    fields.text('form') === 'reminder'
      ? { kind: 'reminder', text: fields.text('text') ?? '', ...shared }
      : {
          kind: 'task',
          name: fields.text('label') ?? '',
          tool: fields.text('tool'),
          args: unchecked(args && parseJson(args, 'args')),
          instruction: fields.text('instruction'),
          ...shared,
        };
  return api.post('/v1/schedules', { body });
}

function CallFields(): ReactNode {
  const names = useTools().data?.map(({ name }) => name);
  return (
    <>
      <Select name="tool" label="Tool" data={names} searchable limit={100} required />
      <JsonField name="args" label="Arguments" placeholder="{}" />
    </>
  );
}

function ScheduleFields(): ReactNode {
  const [form, setForm] = useState('call');
  return (
    <>
      <SegmentedControl name="form" aria-label="Kind" data={FORMS} value={form} onChange={setForm} />
      {form === 'reminder' ? (
        <Textarea
          name="text"
          label="Text"
          description="It arrives as a reminder.fired event."
          autosize
          required
        />
      ) : (
        <TextInput
          name="label"
          path="name"
          label="Name"
          description="It has the rights of the key that you are signed in with, and ends with that key."
          required
          data-autofocus
        />
      )}
      {form === 'call' && <CallFields />}
      {form === 'run' && <Textarea name="instruction" label="Instruction" autosize minRows={3} required />}
      <TextInput name="at" label="First time" placeholder="in 20 minutes, friday at 9am" />
      <TextInput name="repeat" label="Repeat" placeholder="2h, every weekday at 9am, 0 9 * * 1" />
      <TextInput
        name="timeZone"
        label="Time zone"
        defaultValue={Intl.DateTimeFormat().resolvedOptions().timeZone}
      />
      <TextInput name="user" label="For the user" placeholder="No one user" />
      <Text size="xs" c="dimmed">
        To watch a feed or a price,{' '}
        <TextLink to={withQuery('/playground', { tool: 'subscribe' })}>call subscribe</TextLink>.
      </Text>
    </>
  );
}

export function NewSchedule(): ReactNode {
  return (
    <DialogButton
      label="Create a schedule"
      confirm="Create"
      submit={create}
      describe={({ name, nextAt }) =>
        nextAt
          ? `${name} first fires on ${formatMoment(nextAt)}.`
          : { warning: `${name} has no time, so it is only listed.` }
      }
    >
      <ScheduleFields />
    </DialogButton>
  );
}
