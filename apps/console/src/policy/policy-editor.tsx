import { Button, Fieldset, Group, Paper, Stack } from '@mantine/core';
import { useListState } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import { History, Plus, Scale } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Policy, PolicyVersion, Rule } from '#shared/contracts';
import { useChange } from '../api/changes';
import { api } from '../api/client';
import { useHasRole } from '../session/identity';
import { Empty } from '../ui/empty';
import { Failure } from '../ui/failure';
import { Warnings } from '../ui/warnings';
import { ReplayView } from './replay-view';
import { RuleCard } from './rule-card';
import { TierSettings } from './tier-settings';

interface EditorProps {
  start: Policy;
  current: Policy;
  onSaved: (policy: PolicyVersion) => void;
}

const serializePolicy = ({ tiers, rules }: Policy): string => JSON.stringify({ tiers, rules });

export function PolicyEditor({ start, current, onSaved }: EditorProps): ReactNode {
  const [rules, edit] = useListState<Rule>(start.rules);
  const [tiers, setTiers] = useState(start.tiers);
  const draft = { tiers, rules };
  const canEdit = useHasRole('admin');
  const save = useChange(async (body: Policy) => onSaved(await api.put('/v1/policy', { body })));
  const replay = useMutation({
    mutationFn: (body: Policy) => api.post('/v1/policy/test', { body }),
  });
  // A result is shown only while the draft that produced it is unchanged.
  const matchesDraft = ({ variables }: { variables?: Policy }): boolean =>
    variables !== undefined && serializePolicy(variables) === serializePolicy(draft);
  return (
    <>
      <Fieldset variant="unstyled" disabled={!canEdit}>
        <Stack gap="sm">
          {rules.length === 0 && (
            <Paper>
              <Empty icon={Scale} title="No rules">
                High-risk calls ask for approval, and the rest are allowed up to each key's tier.
              </Empty>
            </Paper>
          )}
          {rules.map((rule, index) => (
            <RuleCard key={index} rule={rule} index={index} isLast={index === rules.length - 1} edit={edit} />
          ))}
          <TierSettings tiers={tiers} onChange={setTiers} />
        </Stack>
      </Fieldset>
      <Failure error={[save, replay].filter(matchesDraft).find(({ error }) => error)?.error} />
      {canEdit && (
        <Group gap="xs">
          <Button
            variant="default"
            mr="auto"
            leftSection={<Plus />}
            onClick={() => edit.append({ tool: '', effect: 'ask' })}
          >
            Add a rule
          </Button>
          <Button
            variant="default"
            leftSection={<History />}
            loading={replay.isPending}
            onClick={() => replay.mutate(draft)}
          >
            Replay recent calls
          </Button>
          <Button
            disabled={serializePolicy(draft) === serializePolicy(current)}
            loading={save.isPending}
            onClick={() => save.mutate(draft)}
          >
            Save
          </Button>
        </Group>
      )}
      {replay.data && matchesDraft(replay) && (
        <>
          <Warnings warnings={replay.data.warnings} />
          <ReplayView replay={replay.data} />
        </>
      )}
    </>
  );
}
