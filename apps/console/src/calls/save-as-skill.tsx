import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { Call } from '#shared/contracts';
import { api } from '../api/client';
import { useHasRole } from '../session/identity';
import { DialogButton } from '../ui/dialog-button';
import type { Fields } from '../ui/form';
import { Textarea, TextInput } from '../ui/inputs';

export function KeepProgram({ call: { id, tool, status, dryRun } }: { call: Call }): ReactNode {
  const navigate = useNavigate();
  if (!useHasRole('admin') || tool !== 'run_code' || status !== 'succeeded' || dryRun) return null;
  async function keep(fields: Fields): Promise<void> {
    const body = {
      callId: id,
      name: fields.text('label') ?? '',
      description: fields.text('description') ?? '',
    };
    const draft = await api.post('/v1/drafts', { body });
    await navigate(`/drafts/${draft.id}`);
  }
  return (
    <DialogButton
      label="Keep as a skill"
      confirm="Send for review"
      button={{ variant: 'default' }}
      submit={keep}
    >
      <TextInput name="label" path="name" label="Name" required data-autofocus />
      <Textarea
        name="description"
        label="What it does"
        description="Models read this. The skill takes the same args as this call."
        required
        autosize
        minRows={2}
      />
    </DialogButton>
  );
}
