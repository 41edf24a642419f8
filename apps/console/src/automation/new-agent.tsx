import type { ReactNode } from 'react';
import { unchecked } from '#shared/sdk';
import type { AgentInfo } from '#shared/contracts';
import { api } from '../api/client';
import { TIERS } from '../ui/badges';
import { DialogButton } from '../ui/dialog-button';
import type { Fields } from '../ui/form';
import { Select, Textarea, TextInput } from '../ui/inputs';

function create(fields: Fields): Promise<AgentInfo> {
  return api.post('/v1/agents', {
    body: {
      name: fields.text('label') ?? '',
      description: fields.text('description'),
      instructions: fields.exact('instructions'),
      maxTier: unchecked(fields.text('maxTier')),
      tools: fields.list('tools'),
      user: fields.text('user'),
    },
  });
}

export function NewAgent(): ReactNode {
  return (
    <DialogButton
      label="Create an agent"
      confirm="Create"
      submit={create}
      describe={({ name, maxTier }) => `${name} is created, and may call tools up to ${maxTier}.`}
    >
      <TextInput
        name="label"
        path="name"
        label="Name"
        description="It ends with the key that you are signed in with."
        required
        data-autofocus
      />
      <TextInput name="description" label="What it is for" />
      <Textarea name="instructions" label="Standing instructions" autosize minRows={3} maxRows={12} />
      <Select name="maxTier" label="Highest tier" placeholder="CONTROLLED" data={TIERS} clearable />
      <TextInput name="tools" label="Tools" description="Globs, separated by commas." placeholder="All" />
      <TextInput name="user" label="For the user" placeholder="No one user" />
    </DialogButton>
  );
}
