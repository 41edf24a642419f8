import { ActionIcon, Checkbox, Grid, Group } from '@mantine/core';
import type { UseListStateHandlers } from '@mantine/hooks';
import { ArrowDown, ArrowUp, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Rule } from '#shared/contracts';
import { TIERS } from '../ui/badges';
import { formatRule } from '../ui/format';
import { NumberInput, Select, TagsInput, TextInput } from '../ui/inputs';
import { Section } from '../ui/section';

interface RuleProps {
  rule: Rule;
  index: number;
  isLast: boolean;
  edit: UseListStateHandlers<Rule>;
}

const EFFECTS: NonNullable<Rule['effect']>[] = ['allow', 'ask', 'deny'];

function Order({ index, isLast, edit }: RuleProps): ReactNode {
  const look = { variant: 'subtle', color: 'gray', bg: 'transparent' };
  return (
    <Group gap={2}>
      <ActionIcon
        {...look}
        aria-label="Move up"
        disabled={index === 0}
        onClick={() => edit.swap({ from: index, to: index - 1 })}
      >
        <ArrowUp />
      </ActionIcon>
      <ActionIcon
        {...look}
        aria-label="Move down"
        disabled={isLast}
        onClick={() => edit.swap({ from: index, to: index + 1 })}
      >
        <ArrowDown />
      </ActionIcon>
      <ActionIcon {...look} aria-label="Remove" onClick={() => edit.remove(index)}>
        <Trash2 />
      </ActionIcon>
    </Group>
  );
}

export function RuleCard(props: RuleProps): ReactNode {
  const { rule, index, edit } = props;
  const set = (change: Partial<Rule>): void => edit.setItem(index, { ...rule, ...change });
  const [full, half] = [{ base: 12 }, { base: 6 }];
  return (
    <Section title={formatRule(index)} actions={<Order {...props} />}>
      <Grid gap="xs" align="flex-end">
        <Grid.Col span={{ ...full, md: 3 }}>
          <TextInput
            label="Tools"
            placeholder="A name, or a glob such as git*"
            value={rule.tool}
            onChange={({ target }) => set({ tool: target.value })}
          />
        </Grid.Col>
        <Grid.Col span={{ ...full, md: 7 }}>
          <TextInput
            label="When"
            placeholder="Always, or CEL over args, user, key and path"
            spellCheck={false}
            value={rule.when ?? ''}
            onChange={({ target }) => set({ when: target.value || undefined })}
          />
        </Grid.Col>
        <Grid.Col span={{ ...half, md: 2 }}>
          <Select
            label="Effect"
            placeholder="Default"
            data={EFFECTS}
            clearable
            value={rule.effect ?? null}
            onChange={(effect) => set({ effect: EFFECTS.find((known) => known === effect) })}
          />
        </Grid.Col>
        <Grid.Col span={{ ...half, md: 3 }}>
          <Select
            label="Raise the tier to"
            placeholder="Unchanged"
            data={TIERS}
            clearable
            value={rule.tier ?? null}
            onChange={(tier) => set({ tier: TIERS.find((known) => known === tier) })}
          />
        </Grid.Col>
        <Grid.Col span={{ ...full, md: 5 }}>
          <TextInput
            label="Reason"
            placeholder="Shown to the agent and the reviewer"
            value={rule.reason ?? ''}
            onChange={({ target }) => set({ reason: target.value || undefined })}
          />
        </Grid.Col>
        <Grid.Col span={{ ...half, md: 2 }}>
          <NumberInput
            label="Calls an hour"
            placeholder="Default"
            value={rule.perHour ?? ''}
            onChange={({ target }) => set({ perHour: target.value ? Number(target.value) : undefined })}
          />
        </Grid.Col>
        <Grid.Col span={{ ...half, md: 2 }}>
          <Checkbox
            label="Limit hosts"
            mb={8}
            checked={rule.hosts !== undefined}
            onChange={() => set({ hosts: rule.hosts ? undefined : [] })}
          />
        </Grid.Col>
      </Grid>
      {rule.hosts && (
        <TagsInput
          label="The only hosts it may reach"
          placeholder={rule.hosts.length > 0 ? '' : 'None'}
          value={rule.hosts}
          onChange={(hosts) => set({ hosts })}
        />
      )}
    </Section>
  );
}
