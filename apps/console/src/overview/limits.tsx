import { Group, Progress, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useAll } from '../api/hooks';
import { formatCount } from '../ui/format';
import { Loaded } from '../ui/loaded';
import { Section } from '../ui/section';

const SHOWN = 6;

function usageColor(share: number): string {
  if (share >= 1) return 'red';
  return share >= 0.75 ? 'orange' : 'indigo.5';
}

export function Limits(): ReactNode {
  const limits = useAll('/v1/stats/limits', { refetchInterval: 10_000 });
  return (
    <Section title="Nearest limits">
      <Loaded query={limits}>
        {(uses) =>
          uses.slice(0, SHOWN).map(({ kind, name, used, limit }) => (
            <div key={kind + name}>
              <Group justify="space-between" gap={0} mb={4}>
                {name}
                <Text size="xs" c="dimmed">
                  {formatCount(used)} of {formatCount(limit)}
                  {kind !== 'unfinished' && ' an hour'}
                </Text>
              </Group>
              <Progress
                aria-label={name}
                size="sm"
                value={Math.min(100, (100 * used) / limit)}
                color={usageColor(used / limit)}
              />
            </div>
          ))
        }
      </Loaded>
    </Section>
  );
}
