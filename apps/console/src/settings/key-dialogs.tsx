import type { ReactNode } from 'react';
import { unchecked, type Schemas } from '#shared/sdk';
import type { IssuedKey, Key, WithWarnings } from '#shared/contracts';
import { api } from '../api/client';
import { TIERS } from '../ui/badges';
import { DialogButton, IN_ROW } from '../ui/dialog-button';
import type { Fields } from '../ui/form';
import { Select, TextInput } from '../ui/inputs';
import { ShownOnce } from '../ui/shown-once';
import { Warnings } from '../ui/warnings';

const ROLES = [
  { value: 'agent', label: 'Agent: calls tools' },
  { value: 'reviewer', label: 'Reviewer: reads, and decides approvals' },
  { value: 'admin', label: 'Admin: does everything in this tenant' },
];

function create(fields: Fields): Promise<WithWarnings<IssuedKey>> {
  const expiry = fields.text('expiry');
  const body: Schemas['NewKey'] = {
    name: fields.text('label') ?? '',
    role: unchecked(fields.text('access')),
    maxTier: unchecked(fields.text('maxTier')),
    tools: fields.list('tools'),
    user: fields.text('user'),
    expiresAt: expiry && new Date(expiry).toISOString(),
  };
  return api.post('/v1/keys', { body });
}

export function NewKey(): ReactNode {
  return (
    <DialogButton
      label="Create a key"
      confirm="Create"
      submit={create}
      result={({ key, warnings }) => (
        <>
          <Warnings warnings={warnings} />
          <ShownOnce what="key" value={key} />
        </>
      )}
    >
      <TextInput name="label" path="name" label="Name" required data-autofocus />
      <Select name="access" label="Role" data={ROLES} defaultValue="agent" allowDeselect={false} />
      <Select
        name="maxTier"
        label="Highest tier"
        placeholder="CONTROLLED for an agent"
        data={TIERS}
        clearable
      />
      <TextInput name="tools" label="Tools" description="Globs, separated by commas." placeholder="All" />
      <TextInput name="user" label="Fixed to the user" placeholder="Any" />
      <TextInput name="expiry" path="expiresAt" label="Expires" type="datetime-local" />
    </DialogButton>
  );
}

/** As a `datetime-local` input holds a time: to the minute, in the browser's zone. */
function toLocalMinute(at: string): string {
  const date = new Date(at);
  date.setUTCMinutes(date.getUTCMinutes() - date.getTimezoneOffset());
  return date.toISOString().slice(0, 16);
}

export function EditKey({ apiKey: { id, name, maxTier, tools, expiresAt } }: { apiKey: Key }): ReactNode {
  const shown = {
    maxTier,
    tools: tools?.join(', '),
    expiry: expiresAt ? toLocalMinute(expiresAt) : undefined,
  };
  const save = (fields: Fields): Promise<WithWarnings<Key>> => {
    // A field that was left alone is not sent, so it cannot undo another admin's change.
    const isEdited = (field: keyof typeof shown): boolean => fields.text(field) !== shown[field];
    const expiry = fields.text('expiry');
    const body: Schemas['KeyPatch'] = {
      ...(isEdited('maxTier') && { maxTier: unchecked(fields.text('maxTier')) }),
      ...(isEdited('tools') && { tools: fields.list('tools') ?? null }),
      ...(isEdited('expiry') && { expiresAt: expiry ? new Date(expiry).toISOString() : null }),
    };
    return api.patch('/v1/keys/{id}', { params: { id }, body });
  };
  return (
    <DialogButton
      label="Edit"
      title={`Edit ${name}`}
      confirm="Save"
      button={IN_ROW}
      submit={save}
      describe={() => `${name} is changed.`}
    >
      Its sub-agents end if they are left with more rights than this key.
      <Select name="maxTier" label="Highest tier" data={TIERS} defaultValue={maxTier} allowDeselect={false} />
      <TextInput
        name="tools"
        label="Tools"
        description="Globs, separated by commas."
        placeholder="All"
        defaultValue={shown.tools}
      />
      <TextInput
        name="expiry"
        path="expiresAt"
        label="Expires"
        type="datetime-local"
        defaultValue={shown.expiry}
      />
    </DialogButton>
  );
}
