import { Button, Group, Loader, Paper, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import type { Call } from '#shared/contracts';
import { Assessment } from '../calls/risk';
import { IN_ROW } from '../ui/dialog-button';

const HEIGHT = 208;

/** A held call's rehearsal and prediction, in a box of fixed height, so that their arrival moves no button. */
export function ExpectedEffects({ call: { approval, risk } }: { call: Call }): ReactNode {
  const isRehearsing = approval?.rehearsing;
  const assessment = risk && (risk.rehearsal ?? risk.prediction) && <Assessment risk={risk} />;
  const [hadBox] = useState(isRehearsing);
  const [isEnlarged, { toggle }] = useDisclosure();
  if (!hadBox && !assessment) return null;
  return (
    <Paper>
      <Group justify="space-between" h={36} px="sm">
        <Text size="sm" fw={600}>
          What it would do
        </Text>
        {assessment && (
          <Button {...IN_ROW} onClick={toggle}>
            {isEnlarged ? 'Shrink' : 'Enlarge'}
          </Button>
        )}
      </Group>
      <Stack gap="xs" px="sm" pb="sm" h={isEnlarged ? undefined : HEIGHT} className="scrolls" tabIndex={0}>
        {isRehearsing ? (
          <Group gap="xs" role="status" m="auto" wrap="nowrap">
            <Loader size="xs" />
            Rehearsing. You may decide without waiting.
          </Group>
        ) : (
          assessment || (
            <Text size="sm" c="dimmed" m="auto">
              This call was not rehearsed.
            </Text>
          )
        )}
      </Stack>
    </Paper>
  );
}
