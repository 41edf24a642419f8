import { Badge, Group, Stack, Text, Timeline } from '@mantine/core';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import type { Run } from '#shared/contracts';
import { Arguments } from '../calls/arguments';
import { CallDetails } from '../calls/call-details';
import { CancelButton } from '../calls/cancel-button';
import { LiveOutput } from '../calls/live-output';
import { Result } from '../calls/result';
import { useRun } from '../calls/use-call';
import { isCallStatus, StatusBadge } from '../ui/badges';
import { plural } from '../ui/format';
import { Revealed } from '../ui/hidden-characters';
import { TextLink } from '../ui/links';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { Section } from '../ui/section';

function Steps({ steps }: Pick<Run, 'steps'>): ReactNode {
  return (
    <Timeline active={steps.length} bulletSize={12} lineWidth={2} mt={4}>
      {steps.map(({ text, tokens, calls }, step) => (
        <Timeline.Item key={step} title={`Step ${step + 1}`} mt={step && 'md'}>
          <Text size="xs" c="dimmed">
            {plural(tokens, 'token')}
          </Text>
          <Text size="sm" style={{ whiteSpace: 'pre-wrap' }}>
            <Revealed>{text}</Revealed>
          </Text>
          {calls.map(({ id, tool, status }, index) => (
            <Group key={index} gap="xs" mt={4}>
              {id ? <TextLink to={`/calls/${id}`}>{tool}</TextLink> : <Revealed>{tool}</Revealed>}
              {isCallStatus(status) ? <StatusBadge status={status} /> : <Badge>{status}</Badge>}
            </Group>
          ))}
        </Timeline.Item>
      ))}
    </Timeline>
  );
}

export default function RunPage(): ReactNode {
  return (
    <Loaded query={useRun(useParams().id)}>
      {(run) => (
        <Page
          parent="Runs"
          title="Run"
          badges={<StatusBadge status={run.status} />}
          actions={<CancelButton call={run} />}
        >
          <div className="columns">
            <Stack>
              <Section title="Request">
                <Arguments args={{ prompt: run.args.prompt }} />
              </Section>
              {run.steps.length > 0 && (
                <Section title="Steps">
                  <Steps steps={run.steps} />
                </Section>
              )}
              <Section title="Answer">
                <Result call={run} />
                <LiveOutput call={run} />
              </Section>
            </Stack>
            <Section title="Details">
              <CallDetails call={run} />
            </Section>
          </div>
        </Page>
      )}
    </Loaded>
  );
}
