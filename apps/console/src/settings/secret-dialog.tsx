import { Checkbox, type ButtonProps } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '#shared/sdk';
import type { SecretInfo } from '#shared/contracts';
import { api } from '../api/client';
import { DialogButton } from '../ui/dialog-button';
import type { Fields } from '../ui/form';
import { Textarea, TextInput } from '../ui/inputs';

function save(fields: Fields): Promise<unknown> {
  const body: Schemas['NewSecret'] = {
    value: fields.exact('value') ?? '',
    hosts: fields.list('hosts'),
    user: fields.text('user'),
    inBody: fields.flag('inBody'),
    expose: fields.flag('expose'),
  };
  return api.put('/v1/secrets/{name}', { params: { name: fields.text('secret') ?? '' }, body });
}

export function SecretDialog({
  label,
  button,
  name,
  user,
  hosts,
  inBody,
  expose,
}: Partial<SecretInfo> & { label: string; button?: ButtonProps }): ReactNode {
  return (
    <DialogButton label={label} title="Set a secret" confirm="Save" button={button} submit={save}>
      <TextInput
        name="secret"
        path="name"
        label="Name"
        defaultValue={name}
        readOnly={name !== undefined}
        required
        data-autofocus={name ? undefined : true}
      />
      {/* A password input would drop the line breaks of a private key. */}
      <Textarea
        name="value"
        label="Value"
        description="It cannot be read back."
        classNames={{ input: 'masked' }}
        autoComplete="off"
        spellCheck={false}
        autosize
        maxRows={4}
        required
        data-autofocus
      />
      <TextInput
        name="hosts"
        label="Hosts that may receive it"
        placeholder="Those of the skills that declare it"
        defaultValue={hosts?.join(', ')}
      />
      <TextInput name="user" label="Only for the user" placeholder="Everyone" defaultValue={user ?? ''} />
      <Checkbox name="inBody" label="Allow it in request bodies" defaultChecked={inBody} />
      <Checkbox
        name="expose"
        label="Hand code the real value"
        description="The skill could then send it anywhere."
        defaultChecked={expose}
      />
    </DialogButton>
  );
}
