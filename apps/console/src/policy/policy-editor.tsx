import { Button, Fieldset, Group, Paper, Stack } from '@mantine/core';
import { History, Plus, Scale } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Versioned } from '#shared/sdk';
import type { Policy, PolicyVersion } from '#shared/contracts';
import { useApiMutation } from '../api/changes';
import { api, queryClient } from '../api/client';
import { useGet } from '../api/hooks';
import { useHasRole } from '../session/identity';
import { DialogButton } from '../ui/dialog-button';
import { Empty } from '../ui/empty';
import { Form } from '../ui/form';
import { notify } from '../ui/notify';
import { useConflict } from '../ui/use-conflict';
import { Warnings } from '../ui/warnings';
import { RedactSettings } from './redact-settings';
import { ReplayView } from './replay-view';
import { RuleCard } from './rule-card';
import { TierSettings } from './tier-settings';
import { isSamePolicy, pickPolicy, usePolicyDraft } from './use-policy-draft';

interface EditorProps {
  current: Versioned<Policy>;
  /** The version to start from, in place of the current one. */
  earlier?: PolicyVersion;
  onSaved: () => void;
}

const noRules = (
  <Paper>
    <Empty icon={Scale} title="No rules">
      High-risk calls ask for approval, and the rest are allowed up to each key's tier.
    </Empty>
  </Paper>
);

export function PolicyEditor({ current, earlier, onSaved }: EditorProps): ReactNode {
  const draft = usePolicyDraft(current, earlier);
  const { policy, edit } = draft;
  const { rules, tiers } = policy;
  const canEdit = useHasRole('admin');
  const defaults = useGet('/v1/policy/defaults').data;
  const conflict = useConflict(draft.base, pickPolicy);
  const save = useApiMutation(async (body: Policy) => {
    const { version } = await conflict.send((headers) => api.put('/v1/policy', { body, headers }));
    // The draft stays until the page has the saved policy to show in its place.
    await queryClient.invalidateQueries();
    notify(`Saved as version ${version}.`);
    draft.discard();
    onSaved();
  });
  const replay = useApiMutation(async (body: Policy) =>
    draft.keepReplay(body, await api.post('/v1/policy/test', { body })),
  );
  const [lastTried, setLastTried] = useState<'save' | 'replay'>('save');
  const attempt = (name: typeof lastTried): void => {
    setLastTried(name);
    ({ save, replay })[name].mutate(policy);
  };
  // An issue names a rule by position, so it holds only for the draft that was sent.
  const { error, variables: sent } = { save, replay }[lastTried];
  const buttons = (
    <Group gap="xs">
      <Button
        variant="default"
        mr="auto"
        leftSection={<Plus />}
        onClick={() => edit({ rules: [...rules, { tool: '', effect: 'ask' }] })}
      >
        Add a rule
      </Button>
      {draft.isEdited && (
        <DialogButton
          label="Discard"
          title="Discard your edit?"
          button={{ variant: 'subtle', color: 'red' }}
          submit={() => Promise.resolve().then(draft.discard)}
        >
          It has not been saved.
        </DialogButton>
      )}
      <Button type="submit" variant="default" leftSection={<History />} loading={replay.isPending}>
        Replay recent calls
      </Button>
      <Button
        disabled={isSamePolicy(policy, current.value)}
        loading={save.isPending}
        onClick={() => attempt('save')}
      >
        Save
      </Button>
    </Group>
  );
  return (
    <>
      <Form
        onSubmit={() => attempt('replay')}
        error={sent && isSamePolicy(sent, policy) ? error : null}
        buttons={
          canEdit && (
            <>
              {conflict.notice}
              {buttons}
            </>
          )
        }
      >
        <Fieldset variant="unstyled" disabled={!canEdit || save.isPending} miw={0}>
          <Stack gap="sm">
            {rules.length === 0 && noRules}
            {rules.map((rule, index) => (
              <RuleCard
                key={index}
                rule={rule}
                index={index}
                policy={policy}
                defaults={defaults}
                edit={edit}
              />
            ))}
            <TierSettings
              tiers={tiers}
              defaults={defaults}
              onChange={(changed) => edit({ tiers: changed })}
            />
            <RedactSettings rules={policy.redact} onChange={(redact) => edit({ redact })} />
          </Stack>
        </Fieldset>
      </Form>
      {draft.replay && (
        <>
          <Warnings warnings={draft.replay.warnings} />
          <ReplayView replay={draft.replay} />
        </>
      )}
    </>
  );
}
