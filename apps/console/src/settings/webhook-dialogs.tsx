import { Checkbox } from '@mantine/core';
import type { ReactNode } from 'react';
import { unchecked } from '#shared/sdk';
import { parseHeaderLines, type WebhookInfo } from '#shared/contracts';
import { api } from '../api/client';
import { DialogButton, IN_ROW } from '../ui/dialog-button';
import type { Fields } from '../ui/form';
import { PasswordInput, Select, Textarea, TextInput } from '../ui/inputs';
import { ShownOnce } from '../ui/shown-once';
import { Warnings } from '../ui/warnings';

const readHeaders = (fields: Fields): Record<string, string> =>
  parseHeaderLines((fields.text('headers') ?? '').split('\n'));

function TypesInput({ types }: { types?: string[] }): ReactNode {
  return (
    <TextInput
      name="types"
      label="Event types"
      description="Such as approval.requested, call.finished or audit.entry."
      placeholder="All but audit.entry"
      defaultValue={types?.join(', ')}
    />
  );
}

function FormatSelect({ format }: Pick<WebhookInfo, 'format'>): ReactNode {
  return (
    <Select
      defaultValue={format}
      allowDeselect={false}
      name="format"
      label="Format"
      data={[
        { value: 'standard', label: 'JSON events' },
        { value: 'slack', label: 'Slack messages' },
      ]}
    />
  );
}

export function NewWebhook(): ReactNode {
  return (
    <DialogButton
      label="Add a webhook"
      confirm="Add"
      submit={(fields) =>
        api.post('/v1/webhooks', {
          body: {
            url: fields.text('url') ?? '',
            types: fields.list('types'),
            fromSeq: fields.number('fromSeq'),
            format: unchecked(fields.text('format')),
            headers: readHeaders(fields),
          },
        })
      }
      result={({ secret, warnings }) => (
        <>
          <Warnings warnings={warnings} />
          <ShownOnce what="signing secret" value={secret} />
        </>
      )}
    >
      <TextInput name="url" type="url" label="Address" placeholder="https://" required data-autofocus />
      <TypesInput />
      <TextInput
        name="fromSeq"
        type="number"
        min={1}
        label="First audit entry"
        description="The seq at which audit.entry starts."
        placeholder="The next"
      />
      <FormatSelect format="standard" />
      <Textarea
        name="headers"
        label="Headers"
        description="One to a line. Their values are not shown again."
        placeholder="Authorization: Bearer …"
        autoComplete="off"
      />
    </DialogButton>
  );
}

export function EditWebhook({
  webhook: { id, types, format, headerNames },
}: {
  webhook: WebhookInfo;
}): ReactNode {
  const save = (fields: Fields): Promise<WebhookInfo> =>
    api.patch('/v1/webhooks/{id}', {
      params: { id },
      body: {
        types: fields.list('types') ?? [],
        format: unchecked(fields.text('format')),
        headers: fields.text('headers') || fields.flag('clearHeaders') ? readHeaders(fields) : undefined,
        secret: fields.text('secret'),
        fromSeq: fields.number('fromSeq'),
      },
    });
  return (
    <DialogButton
      label="Edit"
      title="Edit the webhook"
      confirm="Save"
      button={IN_ROW}
      submit={save}
      describe={() => 'The webhook is changed.'}
    >
      <TypesInput types={types} />
      <TextInput
        name="fromSeq"
        type="number"
        min={1}
        label="Next audit entry"
        description="The seq to which audit.entry moves."
        placeholder="Unchanged"
      />
      <FormatSelect format={format} />
      <Textarea
        name="headers"
        label="Headers"
        description="One to a line. They replace all the stored ones."
        placeholder={headerNames.length > 0 ? `Keep ${headerNames.join(', ')}` : 'None'}
        autoComplete="off"
      />
      {headerNames.length > 0 && <Checkbox name="clearHeaders" label="Remove the stored ones" />}
      <PasswordInput
        name="secret"
        label="Signing secret"
        placeholder="Keep the stored one"
        autoComplete="new-password"
      />
    </DialogButton>
  );
}
