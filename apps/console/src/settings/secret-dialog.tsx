import { Alert, Checkbox, type ButtonProps } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import type { ReactNode } from 'react';
import type { Schemas } from '#shared/sdk';
import type { SecretInfo, StoredSecret } from '#shared/contracts';
import { api } from '../api/client';
import { useAll } from '../api/hooks';
import { useIdentity } from '../session/identity';
import { DialogButton } from '../ui/dialog-button';
import type { Fields } from '../ui/form';
import { Textarea, TextInput } from '../ui/inputs';
import { Time } from '../ui/time';

function save(fields: Fields): Promise<StoredSecret> {
  const body: Schemas['NewSecret'] = {
    value: fields.exact('value') ?? '',
    hosts: fields.list('hosts'),
    user: fields.text('user'),
    inBody: fields.flag('inBody'),
    expose: fields.flag('expose'),
  };
  return api.put('/v1/secrets/{name}', { params: { name: fields.text('secret') ?? '' }, body });
}

function SecretFields({ name, user, hosts, inBody, expose, updatedAt }: Partial<SecretInfo>): ReactNode {
  const [typedName, setName] = useInputState(name ?? '');
  const [typedUser, setUser] = useInputState(user ?? '');
  const fixedUser = useIdentity().user;
  const existing = useAll('/v1/secrets').data?.find(
    (secret) => secret.name === typedName.trim() && secret.user === (typedUser.trim() || fixedUser),
  );
  // The row's Replace button has already said which value goes.
  const isChosen = updatedAt !== undefined && existing?.user === user;
  return (
    <>
      <TextInput
        name="secret"
        path="name"
        label="Name"
        value={typedName}
        onChange={setName}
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
      <TextInput
        name="user"
        label="Only for the user"
        placeholder="Everyone"
        value={typedUser}
        onChange={setUser}
      />
      <Checkbox name="inBody" label="Allow it in request bodies" defaultChecked={inBody} />
      <Checkbox
        name="expose"
        label="Hand code the real value"
        description="The skill could then send it anywhere."
        defaultChecked={expose}
      />
      {existing && (
        <Alert color="yellow">
          This replaces the value that was set <Time at={existing.updatedAt} />, and its options. That cannot
          be undone.
          {!isChosen && <Checkbox mt="xs" label="Replace it" required />}
        </Alert>
      )}
    </>
  );
}

export function SecretDialog({
  label,
  button,
  ...secret
}: Partial<SecretInfo> & { label: string; button?: ButtonProps }): ReactNode {
  return (
    <DialogButton
      label={label}
      title="Set a secret"
      confirm="Save"
      button={button}
      submit={save}
      describe={({ name, replaced, hosts }) =>
        `${name} is ${replaced ? 'replaced' : 'set'}. It may be sent to ${hosts.join(', ') || 'no host'}.`
      }
    >
      <SecretFields {...secret} />
    </DialogButton>
  );
}
