import { Alert, Button, Checkbox, Group, Paper, SimpleGrid, Switch, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { FlaskConical, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { unchecked } from '#shared/sdk';
import type { ToolListing } from '#shared/contracts';
import { useChange } from '../api/changes';
import { api } from '../api/client';
import { TierBadge } from '../ui/badges';
import { Empty } from '../ui/empty';
import { Failure } from '../ui/failure';
import { Form, parseJson, type Fields } from '../ui/form';
import { TextInput } from '../ui/inputs';
import { JsonField } from '../ui/json-field';
import { Section } from '../ui/section';
import { Outcome } from './outcome';
import { ParameterInput } from './parameter-input';
import { toArguments, inputName, listParameters } from './parameters';

export function ToolForm({ tool }: { tool: ToolListing }): ReactNode {
  const parameters = listParameters(tool.inputSchema);
  const [isJson, { toggle }] = useDisclosure();
  const call = useChange(async (fields: Fields) => {
    const args = isJson
      ? unchecked(parseJson(fields.text('json') ?? '{}', 'The text'))
      : toArguments(parameters, fields);
    const body = {
      tool: tool.name,
      args,
      user: fields.text('user'),
      dryRun: fields.flag('dryRun'),
      waitMs: 1000,
    };
    return api.post('/v1/calls', { body });
  });
  return (
    <SimpleGrid cols={{ base: 1, md: 2 }} style={{ alignItems: 'start' }}>
      <Section title={tool.name} actions={<TierBadge tier={tool.tier} />}>
        <Text size="sm" c="dimmed">
          {tool.description}
        </Text>
        {tool.unavailable && <Alert color="yellow">{tool.unavailable}</Alert>}
        <Form onSubmit={call.mutate}>
          {isJson ? (
            <JsonField name="json" label="Arguments" placeholder="{}" minRows={6} />
          ) : (
            parameters.map((parameter, index) => (
              <ParameterInput key={parameter.name} parameter={parameter} name={inputName(index)} />
            ))
          )}
          <TextInput name="user" label="On behalf of" placeholder="An end user (optional)" />
          <Failure error={call.error} />
          <Group>
            <Switch label="As JSON" checked={isJson} onChange={toggle} />
            <Checkbox name="dryRun" label="Dry run" />
            <Button type="submit" ml="auto" leftSection={<Play />} loading={call.isPending}>
              Call
            </Button>
          </Group>
        </Form>
      </Section>
      {call.data ? (
        <Outcome id={call.data.id} />
      ) : (
        <Paper>
          <Empty icon={FlaskConical} title="The result appears here">
            It is a real call, under this key's rights and the policy.
          </Empty>
        </Paper>
      )}
    </SimpleGrid>
  );
}
