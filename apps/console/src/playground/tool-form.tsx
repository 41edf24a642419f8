import { Alert, Button, Checkbox, Group, Paper, SimpleGrid, Switch, Text } from '@mantine/core';
import { FlaskConical, Play } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { ToolListing } from '#shared/contracts';
import { useApiMutation } from '../api/changes';
import { api } from '../api/client';
import { TierBadge } from '../ui/badges';
import { Empty } from '../ui/empty';
import { Form } from '../ui/form';
import { TextInput } from '../ui/inputs';
import { JsonField } from '../ui/json-field';
import { Section } from '../ui/section';
import { useRetainedState } from '../ui/use-retained-state';
import { JSON_PATH, switchNotation, toArguments, type ArgumentText } from './argument-text';
import { Outcome } from './outcome';
import { ParameterInput } from './parameter-input';
import { listParameters, type Parameter } from './parameters';

const NO_OPTIONS = { user: '', session: '', dryRun: false };

const noResult = (
  <Paper>
    <Empty icon={FlaskConical} title="The result appears here">
      It is a real call, under this key's rights and the policy.
    </Empty>
  </Paper>
);

interface ArgumentsProps {
  parameters: Parameter[];
  typed: ArgumentText;
  onChange: (typed: ArgumentText) => void;
}

function ArgumentInputs({ parameters, typed, onChange }: ArgumentsProps): ReactNode {
  if (typeof typed === 'string') {
    return (
      <JsonField
        path={JSON_PATH}
        label="Arguments"
        placeholder="{}"
        minRows={6}
        value={typed}
        onChange={({ target }) => onChange(target.value)}
      />
    );
  }
  return parameters.map((parameter, index) => (
    <ParameterInput
      key={parameter.name}
      parameter={parameter}
      value={typed[index] ?? ''}
      onChange={(text) =>
        onChange(parameters.map((_, each) => (each === index ? text : (typed[each] ?? ''))))
      }
    />
  ));
}

export function ToolForm({ tool }: { tool: ToolListing }): ReactNode {
  const parameters = listParameters(tool.inputSchema);
  const [typed = [], setTyped] = useRetainedState<ArgumentText>(`arguments of ${tool.name}`);
  const [callId, setCallId] = useRetainedState<string>(`last call of ${tool.name}`);
  // Shared by all tools, so that a session can go on with the next tool.
  const [options = NO_OPTIONS, setOptions] = useRetainedState<typeof NO_OPTIONS>('playground options');
  const [switchError, setSwitchError] = useState<Error>();
  const call = useApiMutation(async () => {
    setSwitchError(undefined);
    setCallId(undefined);
    const body = {
      tool: tool.name,
      args: toArguments(parameters, typed),
      user: options.user.trim() || undefined,
      session: options.session.trim() || undefined,
      dryRun: options.dryRun,
      waitMs: 1000,
    };
    setCallId((await api.post('/v1/calls', { body })).id);
  });
  const toggleJson = (): void => {
    try {
      setTyped(switchNotation(parameters, typed));
      setSwitchError(undefined);
    } catch (error) {
      setSwitchError(error as Error);
    }
  };
  const labelInput = (name: 'user' | 'session', label: string, placeholder: string): ReactNode => (
    <TextInput
      // A refusal names an argument of the same name by the same path.
      path={parameters.some((parameter) => parameter.name === name) ? undefined : name}
      label={label}
      placeholder={placeholder}
      value={options[name]}
      onChange={({ target }) => setOptions({ ...options, [name]: target.value })}
    />
  );
  const buttons = (
    <Group>
      <Switch label="As JSON" checked={typeof typed === 'string'} onChange={toggleJson} />
      <Checkbox
        label="Dry run"
        checked={options.dryRun}
        onChange={({ target }) => setOptions({ ...options, dryRun: target.checked })}
      />
      <Button type="submit" ml="auto" leftSection={<Play />} loading={call.isPending}>
        Call
      </Button>
    </Group>
  );
  return (
    <SimpleGrid cols={{ base: 1, md: 2 }} style={{ alignItems: 'start' }}>
      <Section title={tool.name} actions={<TierBadge tier={tool.tier} />}>
        <Text size="sm" c="dimmed">
          {tool.description}
        </Text>
        {tool.unavailable && <Alert color="yellow">{tool.unavailable}</Alert>}
        <Form onSubmit={() => call.mutate()} error={switchError ?? call.error} buttons={buttons}>
          <ArgumentInputs parameters={parameters} typed={typed} onChange={setTyped} />
          <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
            {labelInput('user', 'On behalf of', 'An end user (optional)')}
            {labelInput('session', 'Session', 'A conversation (optional)')}
          </SimpleGrid>
        </Form>
      </Section>
      {callId ? <Outcome id={callId} /> : noResult}
    </SimpleGrid>
  );
}
