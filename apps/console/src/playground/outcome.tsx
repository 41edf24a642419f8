import { Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { LiveOutput } from '../calls/live-output';
import { Result } from '../calls/result';
import { RiskView } from '../calls/risk';
import { useCall } from '../calls/use-call';
import { StatusBadge } from '../ui/badges';
import { TextLink } from '../ui/links';
import { Loaded } from '../ui/loaded';
import { Section } from '../ui/section';

export function Outcome({ id }: { id: string }): ReactNode {
  return (
    <Loaded query={useCall(id)}>
      {(call) => (
        <Section
          title="Result"
          actions={
            <Group gap="xs">
              <StatusBadge status={call.status} />
              <TextLink to={`/calls/${id}`}>Open the call</TextLink>
            </Group>
          }
        >
          <Result call={call} />
          <LiveOutput call={call} />
          {call.risk && <RiskView risk={call.risk} />}
        </Section>
      )}
    </Loaded>
  );
}
