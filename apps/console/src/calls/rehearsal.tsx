import { Alert, Badge, Button, Group, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import type { Rehearsal } from '#shared/contracts';
import { IN_ROW } from '../ui/dialog-button';
import { Diff } from '../ui/diff';
import { DescriptionList } from '../ui/description-list';
import { formatCount, plural } from '../ui/format';
import { Revealed } from '../ui/hidden-characters';
import { Time } from '../ui/time';

const KINDS = [
  { kind: 'deleted', verb: 'Deletes', color: 'red' },
  { kind: 'modified', verb: 'Changes', color: 'yellow' },
  { kind: 'created', verb: 'Creates', color: 'teal' },
] as const;
/** Of each kind, so that many files of one kind cannot hide those of another. */
const SHOWN_AT_FIRST = 5;

function FileChanges({
  verb,
  color,
  changes,
}: {
  verb: string;
  color: string;
  changes: Rehearsal['created'];
}): ReactNode {
  const [isWhole, { open }] = useDisclosure(changes.length <= SHOWN_AT_FIRST);
  return (
    <Revealed>
      {(isWhole ? changes : changes.slice(0, SHOWN_AT_FIRST)).map(({ path, diff }) => (
        <Stack key={path} gap={4}>
          <Group gap="xs" wrap="nowrap">
            <Badge color={color}>{verb}</Badge>
            <Text size="xs" ff="monospace">
              {path}
            </Text>
          </Group>
          {diff && <Diff text={diff} />}
        </Stack>
      ))}
      {!isWhole && (
        <Button {...IN_ROW} mr="auto" onClick={open}>
          Show all {formatCount(changes.length)} that it {verb.toLowerCase()}
        </Button>
      )}
    </Revealed>
  );
}

/** The summary and the caveats come first, since the list of files may be long. */
export function RehearsalView({ rehearsal }: { rehearsal: Rehearsal }): ReactNode {
  const { at, hosts, exitCode, incomplete } = rehearsal;
  const kinds = KINDS.filter(({ kind }) => rehearsal[kind].length > 0);
  const counts = kinds.map(({ kind, verb }) => `${verb} ${plural(rehearsal[kind].length, 'file')}.`);
  return (
    <>
      <div>
        <Text size="sm" fw={600}>
          {counts.join(' ') || 'Changes no file.'}
        </Text>
        <Text size="xs" c="dimmed">
          Rehearsed on a copy of the workspace <Time at={at} />.
        </Text>
      </div>
      {incomplete && (
        <Alert color="yellow" title="This may not be the whole story">
          <Revealed>{incomplete}</Revealed>
        </Alert>
      )}
      {(hosts.length > 0 || Boolean(exitCode)) && (
        <DescriptionList of={{ 'Tried to reach': hosts.join(', '), 'Exit code': exitCode }} />
      )}
      {kinds.map(({ kind, ...look }) => (
        <FileChanges key={kind} {...look} changes={rehearsal[kind]} />
      ))}
    </>
  );
}
