import { Alert, Badge, Group, List, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Rehearsal, Risk } from '#shared/contracts';
import { Diff } from '../ui/diff';
import { Facts } from '../ui/facts';
import { Revealed } from '../ui/revealed';
import { Time } from '../ui/time';

const LEVELS = {
  low: ['Low risk', 'teal'],
  medium: ['Medium risk', 'yellow'],
  high: ['High risk', 'red'],
} as const;
const CHANGES = [
  ['deleted', 'Deletes', 'red'],
  ['modified', 'Changes', 'yellow'],
  ['created', 'Creates', 'teal'],
] as const;

export function RiskBadge({ risk }: { risk: Risk | null }): ReactNode {
  if (!risk) return null;
  const [label, color] = LEVELS[risk.level];
  return <Badge color={color}>{label}</Badge>;
}

function RehearsalView({ rehearsal }: { rehearsal: Rehearsal }): ReactNode {
  const { at, hosts, exitCode, incomplete } = rehearsal;
  const changes = CHANGES.flatMap(([kind, verb, color]) =>
    rehearsal[kind].map((change) => ({ ...change, verb, color })),
  );
  return (
    <>
      <Text size="sm" c="dimmed">
        Rehearsed on a copy of the workspace <Time at={at} />
        {changes.length > 0 ? ':' : '. It changed no file.'}
      </Text>
      {changes.map(({ path, diff, verb, color }) => (
        <Stack key={verb + path} gap={4}>
          <Group gap="xs" wrap="nowrap">
            <Badge color={color}>{verb}</Badge>
            <Text size="xs" ff="monospace">
              <Revealed>{path}</Revealed>
            </Text>
          </Group>
          {diff && <Diff text={diff} />}
        </Stack>
      ))}
      {(hosts.length > 0 || Boolean(exitCode)) && (
        <Facts of={{ 'Tried to reach': hosts.join(', '), 'Exit code': exitCode }} />
      )}
      {incomplete && (
        <Alert color="yellow" title="This may not be the whole story">
          <Revealed>{incomplete}</Revealed>
        </Alert>
      )}
    </>
  );
}

export function RiskView({ risk: { reasons, prediction, rehearsal } }: { risk: Risk }): ReactNode {
  return (
    <>
      {reasons.length > 0 && (
        <List size="sm">
          {reasons.map((reason) => (
            <List.Item key={reason}>
              <Revealed>{reason}</Revealed>
            </List.Item>
          ))}
        </List>
      )}
      {rehearsal && <RehearsalView rehearsal={rehearsal} />}
      {prediction && (
        <Alert color="gray" title="The model's guess">
          <Revealed>{prediction}</Revealed>
        </Alert>
      )}
    </>
  );
}
